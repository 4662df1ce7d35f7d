#include <ATen/cuda/CUDAContext.h>  // It includes the headers of cuBLAS, cuSPARSE and cuSOLVER.
#include <torch/extension.h>

#include "factor.h"

void scale_on_gpu(float *values, long count);

torch::Tensor scale(torch::Tensor values) {
  if (!values.is_cuda()) return values * FACTOR;
  auto result = values.clone();
  scale_on_gpu(result.data_ptr<float>(), result.numel());
  return result;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("scale", &scale); }
