---
# Errors from public reports of failed builds, in the format of logs-3.yml. They were collected after build_rules.yml
# was written, by searches for packages and for kinds of fault.
# The logs are shortened, and the causes are model-labelled.
- source: https://github.com/zqcrafts/SkySense-O/issues/20
  cause: unknown
  log: |
    error: subprocess-exited-with-error
    × python setup.py bdist_wheel did not run successfully.
    ╰─> See above for output.
- source: https://github.com/facebookresearch/pytorch3d/issues/1215
  cause: compiler-too-new
  first_answer: unknown
  log: |
    /usr/include/c++/12.1.0/type_traits(1431): error: type name is not allowed
    Error limit reached.
    error: command '/opt/cuda-11.1/bin/nvcc' failed with exit code 1
- source: https://github.com/NVlabs/tiny-cuda-nn/issues/408
  cause: build-library-missing
  log: |
    compiler_compat/ld: cannot find -lcuda: No such file or directory
    collect2: error: ld returned 1 exit status
    error: command '/usr/bin/g++' failed with exit code 1
- source: https://github.com/NVlabs/tiny-cuda-nn/issues/304
  cause: unknown
  log: |
    g++: error: build/temp.linux-x86_64-3.8/tinycudann/bindings.o: No such file or directory
- source: https://github.com/NVlabs/tiny-cuda-nn/issues/214
  cause: build-tool-missing
  log: |
    × python setup.py egg_info did not run successfully.
        import torch
    ModuleNotFoundError: No module named 'torch'
- source: https://github.com/NVlabs/tiny-cuda-nn/issues/388
  cause: architectures-missing
  first_answer: gpu-too-new
  log: |
    × python setup.py egg_info did not run successfully.
      File "bindings/torch/setup.py", line 51, in <module>
        raise EnvironmentError("Unknown compute capability. Specify the target
- source: https://github.com/deepspeedai/DeepSpeed/issues/3229
  cause: unknown
  log: |
    RuntimeError: Error building extension 'fused_adam'
    [2023-04-14 08:07:54,793] [INFO] [launch.py:428:sigkill_handler] Killing subprocess 4342
- source: https://github.com/camenduru/gaussian-splatting-colab/issues/10
  cause: unknown
  first_answer: build-tool-missing
  log: |
    error: subprocess-exited-with-error
    ERROR: Failed building wheel for simple_knn
      File "gaussian-splatting/scene/gaussian_model.py", line 20, in <module>
        from simple_knn._C import distCUDA2
    ModuleNotFoundError: No module named 'simple_knn'
- source: https://github.com/charlesq34/pointnet2/issues/49
  cause: extension-not-built
  first_answer: unknown
  log: |
    tf_ops/sampling/tf_sampling_so.so: cannot open shared object file: No such file or directory
- source: https://github.com/charlesq34/pointnet2/issues/49
  cause: build-library-missing
  first_answer: unknown
  log: |
    tensorflow/core/framework/op_def_builder.h:24:10: fatal error: tensorflow/core/framework/op_def.pb.h：No such file or directory
- source: https://github.com/charlesq34/frustum-pointnets/issues/95
  cause: package-conflict
  log: |
    tf_sampling_so.so: undefined symbol: _ZTIN10tensorflow8OpKernelE
- source: https://github.com/dgriffiths3/pointnet2-tensorflow2/issues/4
  cause: nvcc-version-mismatch
  first_answer: package-conflict
  log: |
    tensorflow.python.framework.errors_impl.NotFoundError: ./tf_ops/sampling/tf_sampling_so.so: undefined symbol: __cudaPushCallConfiguration
- source: https://github.com/WXinlong/ASIS/issues/9
  cause: package-conflict
  log: |
    tf_sampling_so.so: undefined symbol:
    _ZN10tensorflow6StatusC1ENS_5error4CodeENS_11StringPieceE
- source: https://github.com/NVIDIA/MinkowskiEngine/issues/329
  cause: unknown
  log: |
    setup.py:129: UserWarning: torch.cuda.is_available() is False. MinkowskiEngine will compile with CPU_ONLY. Please use `--force_cuda` to compile with CUDA.
    RuntimeError: Error compiling objects for extension
- source: https://github.com/filaPro/oneformer3d/issues/87
  cause: build-memory
  log: |
    c++: internal compiler error: Killed (program cc1plus)
    Please submit a full bug report,
- source: https://github.com/NVlabs/stylegan3/issues/86
  cause: unknown
  log: |
    Setting up PyTorch plugin "bias_act_plugin"... Failed!
    subprocess.CalledProcessError: Command '['ninja', '-v']' returned non-zero exit status 1.
- source: https://github.com/horovod/horovod/issues/2397
  cause: nvcc-missing
  first_answer: clean
  unsolved: true
  log: |
    Could NOT find CUDA
- source: https://github.com/horovod/horovod/issues/2353
  cause: unknown
  log: |
    make: *** [Makefile:130: all] Error 2
- source: https://github.com/astral-sh/uv/issues/17640
  cause: unknown
  log: |
    × Failed to download and build `antlr4-python3-runtime==4.9.3`
    ├─▶ Failed to extract archive: setuptools-80.10.1-py3-none-any.whl
    ╰─▶ unexpected BufError
- source: https://github.com/clibs/uv/issues/3
  cause: build-tool-missing
  first_answer: unknown
  log: |
    autogen.sh: 1: autogen.sh: automake: not found
    autogen.sh: 43: autogen.sh: libtoolize: not found
- source: https://github.com/wpeebles/gangealing/issues/39
  cause: extension-not-built
  first_answer: unknown
  log: |
    ImportError: /root/.cache/torch_extensions/py310_cu118/_splat/_splat.so: cannot open shared object file: No such file or directory
- source: https://github.com/cherubicXN/hawp/issues/13
  cause: extension-not-built
  first_answer: unknown
  log: |
    from parsing import _C
    ImportError: cannot import name '_C' from 'parsing' (hawp-master/parsing/__init__.py)
- source: https://github.com/pytorch/pytorch/issues/8036
  cause: package-conflict
  log: |
    ImportError: ./smtl_cuda.so: undefined symbol: THPVariableClass
- source: https://github.com/hzxie/GRNet/issues/58
  cause: unknown
  log: |
    error: command 'F:\\VS2017\\VC\\Tools\\MSVC\\14.10.25017\\bin\\HostX86\\x64\\cl.exe' failed with exit status 2
- source: https://github.com/nv-tlabs/DIB-R/issues/21
  cause: unknown
  log: |
    1 error detected in the compilation of "tmpxft_000047dc_00000000-8_dr_cuda_back.cpp4.ii".
- source: https://github.com/pytorch/pytorch/issues/100538
  cause: compiler-missing
  first_answer: unknown
  log: |
    running build_ext
    error: [WinError 2] The system cannot find the file specified
- source: https://github.com/jsnln/WNNC/issues/5
  cause: compiler-missing
  log: |
    × python setup.py bdist_wheel did not run successfully.
    torch\utils\cpp_extension.py:381: UserWarning: Error checking compiler version for cl: [WinError 2] 系统找不到指定的文件。
- source: https://github.com/thu-ml/SageAttention/issues/156
  cause: package-conflict
  first_answer: unknown
  log: |
    WARNING[XFORMERS]: xFormers can't load C++/CUDA extensions. xFormers was built for:
        PyTorch 2.6.0+cu124 with CUDA 1204 (you have 2.8.0.dev20250415+cu128)
- source: https://github.com/deepbeepmeep/Wan2GP/issues/1732
  cause: build-tool-missing
  log: |
    ModuleNotFoundError: No module named 'torch'
    ERROR: Failed to build 'file:///root/Wan2GP/SageAttention' when getting requirements to build editable
- source: https://github.com/OpenBMB/MiniCPM/issues/42
  cause: nvcc-version-mismatch
  first_answer: unknown
  log: |
    RuntimeError: CUDA 11.0 or higher is required to build the package
- source: https://github.com/NVIDIA/MinkowskiEngine/issues/223
  cause: nvcc-missing
  log: |
    fatal error: cuda_runtime_api.h:No such file or directory
- source: https://github.com/thu-ml/SageAttention/issues/219
  cause: nvcc-version-mismatch
  first_answer: unknown
  log: |
    RuntimeError: CUDA 12.8 or higher is required for compute capability 12.0.
- source: https://github.com/Turoad/lanedet/issues/77
  cause: compiler-too-new
  log: |
    138 | #error -- unsupported GNU version! gcc versions later than 8 are not supported!
    error: command '/usr/local/cuda/bin/nvcc' failed with exit code 1
- source: https://github.com/xiaobiaodu/Mobile-GS/issues/8
  cause: nvcc-version-mismatch
  log: |
    RuntimeError:
    The detected CUDA version (12.1) mismatches the version that was used to compile
    PyTorch (11.8). Please make sure to use the same CUDA versions.
- source: https://github.com/Xpra-org/xpra/issues/4281
  cause: compiler-too-new
  first_answer: unknown
  log: |
    /usr/include/c++/14/x86_64-redhat-linux/bits/c++config.h(2668): error: user-defined literal operator not found
    /usr/include/c++/14/type_traits(529): error: type name is not allowed
- source: https://github.com/rigaya/NVEnc/issues/761
  cause: unknown
  log: |
    meson.build:1:0: ERROR: Compiler nvcc cannot compile programs.
- source: https://github.com/neuronsimulator/nrn/issues/462
  cause: python-headers-missing
  first_answer: build-library-missing
  log: |
    CMake Error at cmake/modules/FindPythonLibsNew.cmake:193 (message):
      Could not find Python.h in /usr/include/python3.6m, install python-dev
- source: https://github.com/Farama-Foundation/Arcade-Learning-Environment/issues/378
  cause: python-headers-missing
  first_answer: build-library-missing
  log: |
    CMake Error at FindPackageHandleStandardArgs.cmake:146 (message):
      Could NOT find Python3 (missing: Python3_INCLUDE_DIRS Interpreter
      Development) (found version "3.8")
- source: https://github.com/mlafarga/raccoon/issues/8
  cause: python-headers-missing
  first_answer: unknown
  log: |
    ../meson.build:41:12: ERROR: Python dependency not found
- source: https://github.com/mesonbuild/meson/issues/12594
  cause: compiler-missing
  first_answer: unknown
  log: |
    ../meson.build:21:0: ERROR: Unknown compiler(s): [['cc'], ['gcc'], ['clang'], ['nvc'], ['pgcc'], ['icc'], ['icx']]
    Running `pgcc --version` gave "[Errno 2] No such file or directory: 'pgcc'"
- source: https://github.com/pytorch/pytorch/issues/8100
  cause: compiler-missing
  first_answer: unknown
  log: |
    -- The CXX compiler identification is unknown
    CMake Error at CMakeLists.txt:6 (project):
      No CMAKE_CXX_COMPILER could be found.
- source: https://github.com/deepbeepmeep/Hunyuan3D-2GP/issues/29
  cause: compiler-missing
  log: |
    torch\utils\cpp_extension.py:382: UserWarning: Error checking compiler version for
    cl: [WinError 2] The system cannot find the file specified
- source: https://github.com/rusty1s/pytorch_scatter/issues/312
  cause: cpu-only-build
  first_answer: unknown
  log: |
    return torch.ops.torch_scatter.scatter_min(src, index, dim, out, dim_size)
    RuntimeError: Not compiled with CUDA support
- source: https://github.com/rusty1s/pytorch_scatter/issues/62
  cause: extension-not-built
  first_answer: unknown
  log: |
    ModuleNotFoundError: No module named 'torch_scatter.scatter_cuda'
- source: https://github.com/Comfy-Org/ComfyUI/issues/10382
  cause: gpu-too-new
  log: |
    CUDA error: no kernel image is available for execution on the device
    CUDA kernel errors might be asynchronously reported at some other API call, so the stacktrace below might be incorrect.
- source: https://github.com/mikeizbicki/cmc-csci046/issues/129
  cause: disk-full
  first_answer: unknown
  log: |
    OSError: [Errno 122] Disk quota exceeded
- source: https://github.com/vllm-project/vllm/issues/2216
  cause: disk-full
  log: |
    ERROR：Could not install packages due to an OSError:[Errno 28] No space left on device
- source: https://github.com/Cloudef/wlc/issues/165
  cause: source-incomplete
  first_answer: unknown
  log: |
    CMake Error at CMake/subproject.cmake:39 (add_subdirectory):
      The source directory
        wlc/lib/chck
      does not contain a CMakeLists.txt file.
- source: https://github.com/gnudatalanguage/gdl/issues/1489
  cause: source-incomplete
  first_answer: unknown
  log: |
    CMake Error at src/CMakeLists.txt:200 (add_library):
      Cannot find source file:
- source: https://github.com/ksherlock/mpw/pull/39
  cause: source-incomplete
  log: |
    CMake Error at CMakeLists.txt:28 (add_subdirectory):
      add_subdirectory given source "libsane" which is not an existing directory.
- source: https://github.com/CharlesShang/TFFRCNN/issues/125
  cause: nvcc-missing
  log: |
    EnvironmentError: The nvcc binary could not be located in your $PATH. Either add it to your path, or set $CUDAHOME
    make: *** [all] Error 1
- source: https://github.com/lkeab/BCNet/issues/129
  cause: gpu-too-new
  log: |
    ValueError: Unknown CUDA arch (8.6) or GPU not supported
- source: https://github.com/oobabooga/textgen/issues/4344
  cause: package-conflict
  first_answer: unknown
  log: |
    DLL load failed while importing flash_attn_2_cuda: The specified module could not be found.
- source: https://github.com/Dao-AILab/flash-attention/issues/236
  cause: package-conflict
  first_answer: unknown
  log: |
    import dropout_layer_norm
    ImportError: libtorch_cuda_cu.so: cannot open shared object file: No such file or directory
- source: https://github.com/ofalk/libdnet/issues/76
  cause: package-conflict
  first_answer: build-tool-missing
  log: |
    File "python/setup.py", line 4, in <module>
    ModuleNotFoundError: No module named 'distutils'
- source: https://github.com/fplll/fpylll/issues/256
  cause: build-tool-missing
  log: |
    File "fpylll/setup.py", line 25, in <module>
    ModuleNotFoundError: No module named 'setuptools'
- source: https://github.com/CGuangyan-BIT/PointGPT/issues/26
  cause: compiler-too-new
  log: |
    /usr/include/c++/11/type_traits(1406): error: type name is not allowed
- source: https://github.com/nerfstudio-project/nerfstudio/pull/3202
  cause: unknown
  log: |
    3 errors detected in the compilation of "gsplat/cuda/csrc/rasterization.cu".
    ninja: build stopped: subcommand failed.
- source: https://github.com/fundamentalvision/Deformable-DETR/issues/237
  cause: compiler-too-new
  first_answer: unknown
  log: |
    /usr/include/c++/7/bits/basic_string.tcc:1067:16: error: cannot call member function ‘void std::basic_string<_CharT, _Traits, _Alloc>::_Rep::_M_set_sharable() [with _CharT = char32_t]’ without object
- source: https://github.com/fundamentalvision/Deformable-DETR/issues/193
  cause: nvcc-missing
  first_answer: unknown
  log: |
    NotImplementedError: Cuda is not availabel
- source: https://github.com/NVIDIA/apex/issues/280
  cause: nvcc-version-mismatch
  log: |
    Warning:  Cuda extensions are being compiled with a version of Cuda that does not match the version used to compile Pytorch binaries.
- source: https://github.com/NVIDIA/apex/issues/326
  cause: build-library-missing
  log: |
    compiler_compat/ld: cannot find -lpthread
    compiler_compat/ld: cannot find -lc
    collect2: error: ld returned 1 exit status
- source: https://github.com/NVIDIA/apex/issues/1817
  cause: unknown
  log: |
    FAILED: apex/build/temp.linux-x86_64-cpython-310/csrc/multi_tensor_l2norm_kernel.o
- source: https://github.com/SystemPanic/flashinfer-windows/issues/6
  cause: unknown
  log: |
    nvcc fatal: A single input file is required for a non-link phase when an outputfile is specified
- source: https://github.com/nkolot/SPIN/issues/59
  cause: package-conflict
  log: |
    ImportError: neural_renderer/cuda/load_textures.cpython-36m-x86_64-linux-gnu.so: undefined symbol: _ZN6caffe26detail36_typeMetaD
- source: https://github.com/openai/mujoco-py/issues/601
  cause: compiler-missing
  first_answer: unknown
  log: |
    RuntimeError: Could not find GCC executable.
- source: https://github.com/openai/mujoco-py/issues/284
  cause: unknown
  log: |
    distutils.errors.DistutilsExecError: command 'bin/gcc' failed with exit code 1
- source: https://github.com/casper-hansen/AutoAWQ/issues/579
  cause: cuda-library-missing
  log: |
    UserWarning: AutoAWQ could not load GEMM kernels extension. Details: libcudart.so.12: cannot open shared object file: No such file or directory
- source: https://github.com/AutoGPTQ/AutoGPTQ/issues/247
  cause: unknown
  log: |
    q4_matmul.obj : error LNK2001: symbole externe non r‚solu cublasHgemm
- source: https://github.com/AutoGPTQ/AutoGPTQ/issues/402
  cause: extension-not-built
  first_answer: unknown
  log: |
    ERROR:auto_gptq.nn_modules.qlinear.qlinear_exllama:exllama_kernels not installed.
