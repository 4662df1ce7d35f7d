#include "factor.h"  // From a submodule.

__global__ void scale_kernel(float *values, long count) {
  long index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) values[index] *= FACTOR;
}

void scale_on_gpu(float *values, long count) { scale_kernel<<<(count + 255) / 256, 256>>>(values, count); }
