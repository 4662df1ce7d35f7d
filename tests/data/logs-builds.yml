---
# Public reports of failed builds and of compiled packages that do not load. The causes are model-labelled from each
# report's thread. `advice` lists words that the first finding must have.
- id: nvcc-mismatch
  source: https://github.com/PKUHaoWang/EmbodiedOcc2/issues/6
  log: |
    RuntimeError:
        The detected CUDA version (12.2) mismatches the version that was used to compile
        PyTorch (11.3). Please make sure to use the same CUDA versions.
  cause: nvcc-version-mismatch
  advice: ["nvcc: true", "12.2", "11.3"]
- id: deepspeed-cuda-home
  source: https://github.com/CCmahua/ChatTTS-Enhanced/issues/3
  log: |
    Collecting deepspeed==0.12.4 (from resemble-enhance)
      Using cached deepspeed-0.12.4.tar.gz (1.2 MB)
      Preparing metadata (setup.py) ... error
      error: subprocess-exited-with-error

      × python setup.py egg_info did not run successfully.
      │ exit code: 1
      ╰─> [8 lines of output]
          Traceback (most recent call last):
            File "<string>", line 2, in <module>
            File "<pip-setuptools-caller>", line 34, in <module>
            File "/tmp/pip-install/deepspeed/setup.py", line 100, in <module>
              cuda_major_ver, cuda_minor_ver = installed_cuda_version()
            File "/tmp/pip-install/deepspeed/op_builder/builder.py", line 50, in installed_cuda_version
              raise MissingCUDAException("CUDA_HOME does not exist, unable to compile CUDA op(s)")
          op_builder.builder.MissingCUDAException: CUDA_HOME does not exist, unable to compile CUDA op(s)
          [end of output]

      note: This error originates from a subprocess, and is likely not a problem with pip.
    error: metadata-generation-failed
  cause: nvcc-missing
  advice: ["nvcc: true", CUDA_HOME]
- id: gcc-too-new
  source: https://github.com/ggml-org/llama.cpp/issues/9205
  log: |
    #error -- unsupported GNU version! gcc versions later than 13 are not supported! The nvcc flag '-allow-unsupported-compiler' can be used to override this version check; however, using an unsupported host compiler may cause compilation failure or incorrect run time execution. Use at your own risk.
  cause: compiler-too-new
  advice: ["nvcc: true", GCC up to 13]
- id: flash-attn-undefined-symbol
  source: https://github.com/huggingface/open-r1/issues/684
  log: |2
      File "/opt/env/lib/python3.11/site-packages/flash_attn/flash_attn_interface.py", line 15, in <module>
        import flash_attn_2_cuda as flash_attn_gpu
    ImportError: /opt/env/lib/python3.11/site-packages/flash_attn_2_cuda.cpython-311-x86_64-linux-gnu.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE
  cause: package-conflict
  advice: [against this torch, wheel that was made for this torch]
- id: extension-no-kernel-image
  source: https://github.com/princeton-vl/DROID-SLAM/issues/150
  log: |
    RuntimeError: CUDA error: no kernel image is available for execution on the device
    CUDA kernel errors might be asynchronously reported at some other API call, so the stacktrace below might be incorrect.
    For debugging consider passing CUDA_LAUNCH_BLOCKING=1
    Compile with TORCH_USE_CUDA_DSA to enable device-side assertions.
  cause: gpu-too-new
  advice: [extension, "'gpus'"]
- id: triton-python-h
  source: https://github.com/theroyallab/tabbyAPI/pull/456
  log: |
    /tmp/tmp0/cuda_utils.c:6:10: fatal error: Python.h: No such file or directory
        6 | #include <Python.h>
          |          ^~~~~~~~~~
    compilation terminated.
    /opt/env/lib/python3.12/site-packages/fla/utils/_device.py:100: UserWarning: Triton is not supported on current platform, roll back to CPU.
  cause: python-headers-missing
  advice: [python3.12-dev]
- id: ctranslate2-cudnn-cnn
  source: https://github.com/OpenNMT/CTranslate2/issues/1826
  log: |
    INFO:faster_whisper:Processing audio with duration 03:52.176
    Unable to load any of {libcudnn_cnn.so.9.1.0, libcudnn_cnn.so.9.1, libcudnn_cnn.so.9, libcudnn_cnn.so}
    Invalid handle. Cannot load symbol cudnnCreateConvolutionDescriptor
  cause: cudnn-missing
  advice: ["which is cuDNN 9.", nvidia/cudnn/lib]
- id: protobuf-gencode-warning
  source: https://github.com/tensorflow/tensorflow/issues/98980
  log: |
    /opt/env/lib/python3.11/site-packages/google/protobuf/runtime_version.py:98: UserWarning: Protobuf gencode version 5.28.3 is exactly one major version older than the runtime version 6.31.1 at tensorflow/core/framework/attr_value.proto. Please update the gencode to avoid compatibility violations in the next runtime release.
      warnings.warn(
  cause: harmless
- id: tensorflow-text-undefined-symbol
  source: https://github.com/NVIDIA/JAX-Toolbox/pull/1605
  log: |
    tensorflow.python.framework.errors_impl.NotFoundError: /opt/env/lib/python3.11/site-packages/tensorflow_text/python/ops/_boise_offset_converter.so: undefined symbol: _ZN6tflite4shim23TfShapeInferenceContextC1EPN10tensorflow15shape_inference16InferenceContextE
  cause: package-conflict
  advice: [made for this TensorFlow]
