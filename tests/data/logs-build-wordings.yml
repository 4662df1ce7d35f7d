---
# A real line for each wording of build_rules.yml, in the format of logs-wordings.yml. In a line, " \n " stands for a
# line break. Some lines are shortened, and paths are replaced. The keys are model-labelled.
- source: https://github.com/LeelaChessZero/lc0/issues/1395
  build-memory: |
    c++: fatal error: Killed signal terminated program cc1plus
  unknown: |
    ../../src/neural/encoder.cc:116:14: error: ‘INPUT_112_WITH_CANONICALIZATION_HECTOPLIES_ARMAGEDDON’ is not a member of ‘pblczero::NetworkFormat’
    ninja: build stopped: subcommand failed.
- source: https://github.com/traveller59/spconv/issues/676
  build-memory: |
    gcc: internal compiler error: Killed (program cc1plus)
  unknown: |
    File "setup.py", line 224, in <module> \n subprocess.CalledProcessError: Command '['ninja', '-v']' returned non-zero exit status 1.
- source: https://github.com/cms-sw/cmssw/issues/43117
  build-memory: |
    nvcc error   : 'cudafe++' died due to signal 9 (Kill signal)
- source: https://github.com/Project-OSRM/osrm-backend/issues/1170
  build-memory: |
    virtual memory exhausted: Cannot allocate memory
- source: https://github.com/bitwiseworks/gcc-os2/issues/36
  build-memory: |
    cc1plus.exe: out of memory allocating 65536 bytes after a total of 284622848 bytes
- source: https://github.com/dotnet/coreclr/issues/27232
  build-memory: |
    c1xx : fatal error C1076: compiler limit: internal heap limit reached
    c1xx : fatal error C1060: compiler is out of heap space
- source: https://github.com/torch/distro/issues/168
  disk-full: |
    /usr/local/cuda-7.5/include/thrust/iterator/iterator_facade.h(252) (col. 9): catastrophic error: error while writing generated C file: No space left on device
    /tmp/tmpxft_00005cb9_00000000-4_THCTensorSortByte.cudafe1.stub.c:1046:27: fatal error: error writing to /tmp/cc2mYx0T.s: No space left on device
- source: https://github.com/scikit-build/cmake-python-distributions/issues/172
  unknown: |
    Could not resolve host: github.com \n error: downloading 'https://github.com/Kitware/CMake/releases/download/v3.21.1/cmake-3.21.1.tar.gz' failed \n status_string: "Couldn't resolve host name"
- source: https://github.com/scikit-build/ninja-python-distributions/issues/217
  build-needs-network: |
    CMake Error at download-download_ninja_source.cmake:170 (message): \n Each download failed! \n Failed to connect to github.com port 443 after 127217 ms: Couldn't connect
- source: https://github.com/wkentaro/gdown/issues/80
  unknown: |
    ERROR: Command errored out with exit status 1: \n Failed to establish a new connection: [Errno -3] Temporary failure in name resolution')': /simple/setuptools/
- source: https://github.com/pypa/wheel/issues/430
  unknown: |
    Failed to establish a new connection: [Errno -2] Name or service not known',)': /simple/cffi/
- source: https://github.com/discopop-project/discopop/issues/704
  build-needs-network: |
    error: subprocess-exited-with-error \n Failed to establish a new connection: [Errno -2] Der Name oder der Dienst ist nicht bekannt')': /simple/setuptools/
- source: https://github.com/Tanveer81/ReVisionLLM/issues/4
  clue: |
    running bdist_wheel \n Precompiled wheel not found. Building from source...
- source: https://github.com/bytedance/lightseq/issues/526
  nvcc-version-mismatch: |
    Exception: Installed CUDA version 12.3 does not match the version torch was compiled with 12.1, unable to compile cuda/cpp extensions without a matching cuda version.
- source: https://github.com/NVIDIA/apex/issues/955
  nvcc-version-mismatch: |
    RuntimeError: Cuda extensions are being compiled with a version of Cuda that does not match the version used to compile Pytorch binaries.  Pytorch binaries were compiled with Cuda 10.2.
- source: https://github.com/wudongming97/Prompt4Driving/issues/5
  nvcc-version-mismatch: |
    RuntimeError: FlashAttention is only supported on CUDA 11.7 and above.  Note: make sure nvcc has a supported version by running nvcc -V.
- source: https://github.com/pytorch/extension-cpp/issues/26
  nvcc-missing: |
    EnvironmentError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root.
- source: https://github.com/MVIG-SJTU/AlphaPose/issues/413
  nvcc-missing: |
    OSError: The nvcc binary could not be located in your $PATH. Either add it to your path, or set $CUDAHOME
- source: https://github.com/aim-uofa/AdelaiDet/issues/338
  nvcc-missing: |
    /bin/sh: 1: :/usr/local/cuda/bin/nvcc: not found
- source: https://github.com/AutoGPTQ/AutoGPTQ/issues/20
  nvcc-missing: |
    error: [Errno 2] No such file or directory: '/usr/local/cuda/bin/nvcc'
  harmless: |
    torch/utils/cpp_extension.py:476: UserWarning: Attempted to use ninja as the BuildExtension backend but we could not find ninja.. Falling back to using the slow distutils backend.
- source: https://github.com/cudamat/cudamat/issues/36
  nvcc-missing: |
    unable to execute 'nvcc': No such file or directory
- source: https://github.com/NVIDIA/apex/pull/1633
  nvcc-missing: |
    raw_output = subprocess.check_output([cuda_dir + "/bin/nvcc", "-V"], universal_newlines=True) \n TypeError: unsupported operand type(s) for +: 'NoneType' and 'str'
- source: https://github.com/Dao-AILab/causal-conv1d/issues/108
  nvcc-missing: |
    <string>:119: UserWarning: causal_conv1d was requested, but nvcc was not found.
    NameError: name 'bare_metal_version' is not defined
- source: https://github.com/JIA-Lab-research/PointGroup/issues/5
  nvcc-missing: |
    CMake Error at CMakeLists.txt:2 (project): \n No CMAKE_CUDA_COMPILER could be found.
- source: https://github.com/xenogenesi/task-spooler/issues/8
  nvcc-missing: |
    Failed to find nvcc.
- source: https://github.com/haosulab/SAPIEN/pull/255
  nvcc-missing: |
    No CUDA toolset found.
- source: https://github.com/microsoft/TRELLIS/issues/195
  nvcc-missing: |
    torch/include/ATen/cuda/CUDAContextLight.h:7:10: fatal error: cusparse.h: No such file or directory
- source: https://github.com/SeanNaren/warp-ctc/issues/153
  nvcc-missing: |
    compiler_compat/ld: cannot find -lcudart
- source: https://github.com/JIA-Lab-research/Seg-Zero/issues/63
  build-library-missing: |
    /usr/bin/ld: cannot find -lcuda \n collect2: error: ld returned 1 exit status
- source: https://github.com/Ruyi-Zha/naf_cbct/issues/15
  gpu-too-new: |
    nvcc fatal: Unsupported gpu architecture 'compute_86'
- source: https://github.com/tianzhi0549/FCOS/issues/385
  gpu-too-new: |
    ValueError: Unknown CUDA arch (8.6) or GPU not supported
- source: https://github.com/lisa-analysis-tools/GBGPU/issues/7
  gpu-too-old: |
    nvcc fatal   : Unsupported gpu architecture 'compute_35' \n error: command '/usr/local/cuda/bin/nvcc' failed with exit code 1
- source: https://github.com/OpenGVLab/OmniQuant/issues/23
  gpu-too-old: |
    autogptq_cuda_kernel_64.cu(1419): error: identifier "__hfma2" is undefined
    autogptq_cuda_kernel_64.cu(332): error: no instance of overloaded function "atomicAdd" matches the argument list
- source: https://github.com/ashawkey/stable-dreamfusion/issues/67
  architectures-missing: |
    arch_list[-1] += '+PTX' \n IndexError: list index out of range
- source: https://github.com/dusty-nv/jetson-containers/issues/140
  architectures-missing: |
    ValueError: Unknown CUDA arch () or GPU not supported
- source: https://github.com/davisking/dlib/issues/1560
  compiler-too-new: |
    crt/host_config.h(133): fatal error C1189: #error: -- unsupported Microsoft Visual Studio version! Only the versions 2012, 2013, 2015 and 2017 are supported!
- source: https://github.com/lshqqytiger/ZLUDA/issues/108
  compiler-too-new: |
    error STL1002: Unexpected compiler version, expected CUDA 12.4 or newer.
- source: https://github.com/NVlabs/tiny-cuda-nn/issues/427
  compiler-too-new: |
    /usr/include/c++/11/bits/std_function.h:435:145: error: parameter packs not expanded with ‘...’:
- source: https://github.com/NVIDIA/nccl/issues/1700
  compiler-too-new: |
    /usr/include/x86_64-linux-gnu/bits/mathcalls.h(79): error: exception specification is incompatible with that of previous function "cospi"
- source: https://github.com/pytorch/vision/issues/2509
  compiler-too-old: |
    torch/include/c10/util/C++17.h:16:2: error: #error "You're trying to build PyTorch with a too old version of GCC. We need GCC 5 or later."
    torch/include/c10/util/C++17.h:24:2: error: #error You need C++14 to compile PyTorch
    #error C++14 or later compatible compiler is required to use ATen.
- source: https://github.com/teboli/CPCR/issues/2
  compiler-too-old: |
    gcc: error: unrecognized command line option ‘-std=c++14’
- source: https://github.com/Comfy-Org/ComfyUI/issues/5216
  compiler-missing: |
    RuntimeError: Failed to find C compiler. Please specify via CC environment variable.
- source: https://github.com/pytorch/FBGEMM/pull/1910
  compiler-missing: |
    InvalidCxxCompiler: No working C++ compiler found in torch._inductor.config.cpp.cxx:
- source: https://github.com/tczhangzhi/pytorch-parallel/issues/3
  compiler-missing: |
    error: Microsoft Visual C++ 14.0 or greater is required. Get it with "Microsoft C++ Build Tools"
    UserWarning: Error checking compiler version for cl: [WinError 2] 系统找不到指定的文件。
- source: https://github.com/taishi-i/nagisa/issues/5
  compiler-missing: |
    error: command 'cl.exe' failed: No such file or directory
- source: https://github.com/elda27/pydrr/issues/6
  compiler-missing: |
    nvcc fatal   : Cannot find compiler 'cl.exe' in PATH
- source: https://github.com/ggml-org/llama.cpp/issues/6727
  compiler-missing: |
    gcc: fatal error: cannot execute ‘cc1plus’: execvp: No such file or directory
    nvcc fatal   : Failed to preprocess host compiler properties.
- source: https://github.com/woct0rdho/triton-windows/issues/83
  python-headers-missing: |
    triton\windows_utils.py:254: UserWarning: Failed to find Python libs.
    cuda_utils.c(12): fatal error C1083: Cannot open include file: 'Python.h': No such file or directory
- source: https://github.com/woct0rdho/triton-windows/issues/96
  python-headers-missing: |
    Include/Python.h:12: error: include file 'pyconfig.h' not found
- source: https://github.com/woct0rdho/triton-windows/issues/3
  python-headers-missing: |
    LINK : fatal error LNK1104: cannot open file 'python310.lib'
- source: https://github.com/zhanghang1989/PyTorch-Encoding/issues/167
  build-tool-missing: |
    FileNotFoundError: [Errno 2] No such file or directory: 'ninja'
    RuntimeError: Ninja is required to load C++ extension
- source: https://github.com/errno-mmd/VMD-Lifting/issues/1
  build-tool-missing: |
    CMake must be installed to build the following extensions: dlib
- source: https://github.com/prefix-dev/pixi/issues/5139
  build-tool-missing: |
    CMake Error: CMake was unable to find a build program corresponding to "Unix Makefiles". \n CMake Error: CMAKE_C_COMPILER not set, after EnableLanguage
- source: https://github.com/huggingface/tokenizers/issues/97
  build-tool-missing: |
    running build_ext \n running build_rust \n error: Can not find Rust compiler
- source: https://github.com/ai-bond/flash-attention-v100/pull/23
  build-tool-missing: |
    ├─▶ The build backend returned an error \n File "<string>", line 15, in get_ext_modules \n ModuleNotFoundError: No module named 'torch'
- source: https://github.com/tuxu/python-samplerate/issues/28
  package-conflict: |
    Compatibility with CMake < 3.5 has been removed from CMake.
- source: https://github.com/PJLab-ADG/DetZero/issues/19
  package-conflict: |
    fatal error: THC/THC.h: 没有那个文件或目录
- source: https://github.com/sshaoshuai/PointRCNN/issues/175
  package-conflict: |
    src/ball_query.cpp:10:23: error: ‘AT_CHECK’ was not declared in this scope
- source: https://github.com/hasanirtiza/Pedestron/issues/146
  package-conflict: |
    error: identifier "THCudaCheck" is undefined
- source: https://github.com/dropbox/hqq/issues/158
  package-conflict: |
    hqq_aten_cuda_kernel.cu(58): error: no suitable conversion function from "const at::DeprecatedTypeProperties" to "c10::ScalarType" exists
- source: https://github.com/JonathanSalwan/Triton/issues/1334
  package-conflict: |
    pythonBindings.hpp:12:10: fatal error: 'longintrepr.h' file not found
  unknown: |
    1 error generated.
- source: https://github.com/KohakuBlueleaf/z-tipo-extension/issues/65
  package-conflict: |
    AttributeError: module 'pkgutil' has no attribute 'ImpImporter'. Did you mean: 'zipimporter'?
- source: https://github.com/pytorch/pytorch/issues/35518
  package-conflict: |
    infer_test.cpp:(.text+0x981): undefined reference to `c10::Error::Error(c10::SourceLocation, std::string const&)'
- source: https://github.com/pytorch/pytorch/issues/122707
  package-conflict: |
    error LNK2019: unresolved external symbol "private: static struct c10::UndefinedTensorImpl c10::UndefinedTensorImpl::_singleton"
- source: https://github.com/pytorch/pytorch/issues/7877
  unknown: |
    my_lib.obj : error LNK2001: unresolved external symbol __imp_THFloatTensor_fill
    .\_my_lib.pyd : fatal error LNK1120: 4 unresolved externals
- source: https://github.com/MrNeRF/LichtFeld-Studio/pull/89
  source-incomplete: |
    include/kernels/backward.h:19:10: fatal error: glm/glm.hpp: No such file or directory
- source: https://github.com/deepspeedai/DeepSpeed/issues/6593
  build-library-missing: |
    [WARNING]  async_io requires the dev libaio .so object and headers but these were not found.
- source: https://github.com/mit-han-lab/torchsparse/issues/95
  unknown: |
    RuntimeError: Error compiling objects for extension
    ERROR: Failed building wheel for torchsparse
- source: https://github.com/open-mmlab/mmdetection/issues/2686
  cpu-only-build: |
    RuntimeError: nms is not compiled with GPU support
- source: https://github.com/open-mmlab/mmdetection/issues/7788
  cpu-only-build: |
    RuntimeError: nms_impl: implementation for device cuda:0 not found.
- source: https://github.com/open-mmlab/mmcv/issues/2059
  extension-not-built: |
    ModuleNotFoundError: No module named 'mmcv._ext'
- source: https://github.com/IDEA-Research/GroundingDINO/issues/230
  extension-not-built: |
    NameError: name '_C' is not defined
- source: https://github.com/rusty1s/pytorch_sparse/issues/86
  package-conflict: |
    RuntimeError: Detected that PyTorch and torch_sparse were compiled with different CUDA versions. PyTorch has CUDA version 10.2 and torch_sparse has CUDA version 11.1.
- source: https://github.com/mit-han-lab/torchsparse/issues/172
  package-conflict: |
    ImportError: torchsparse/backend.cpython-37m-x86_64-linux-gnu.so: undefined symbol: _ZN2at6mm_outERNS_6TensorERKS0_S3_
- source: https://github.com/Dao-AILab/flash-attention/issues/1762
  package-conflict: |
    ImportError: /lib/x86_64-linux-gnu/libc.so.6: version `GLIBC_2.32' not found (required by flash_attn_2_cuda.cpython-310-x86_64-linux-gnu.so)
- source: https://github.com/Picsart-AI-Research/HD-Painter/issues/10
  system-package-missing: |
    ImportError: libGL.so.1: cannot open shared object file: No such file or directory
- source: https://github.com/xcmyz/FastSpeech/issues/97
  system-package-missing: |
    OSError: sndfile library not found
- source: https://github.com/pydot/pydot/issues/257
  system-package-missing: |
    FileNotFoundError: [Errno 2] "dot" not found in path.
- source: https://github.com/IMMM-SFA/naturf/issues/168
  system-package-missing: |
    ExecutableNotFound: failed to execute PosixPath('dot'), make sure the Graphviz executables are on your systems' PATH
- source: https://github.com/leftthomas/ImageDeblurring/issues/31
  system-package-missing: |
    OSError: `pydot` failed to call GraphViz.Please install GraphViz
- source: https://github.com/XifengGuo/CapsNet-Keras/issues/7
  system-package-missing: |
    pydot_ng.InvocationException: GraphViz's executables not found
- source: https://github.com/solana-labs/solana/issues/16473
  build-memory: |
    collect2: fatal error: ld terminated with signal 9 [Killed]
- source: https://github.com/Dao-AILab/causal-conv1d/issues/18
  build-needs-network: |
    running bdist_wheel \n error: Remote end closed connection without response
- source: https://github.com/state-spaces/mamba/issues/55
  build-needs-network: |
    running bdist_wheel \n error: <urlopen error [Errno 110] Connection timed out>
- source: https://github.com/JasonAtNvidia/JetsonTFBuild/issues/1
  unknown: |
    OSError: [Errno 101] Network is unreachable
- source: https://github.com/slonetime/EBSeg/issues/4
  nvcc-missing: |
    NotImplementedError: CUDA_HOME is None. Please set environment variable CUDA_HOME.
- source: https://github.com/vllm-project/vllm/issues/2493
  nvcc-missing: |
    Cannot find CUDA_HOME. CUDA must be available to build the package.
- source: https://github.com/dnouri/kfkd-tutorial/issues/15
  nvcc-missing: |
    ERROR (theano.sandbox.cuda): nvcc compiler not found on $PATH. Check your nvcc installation and try again.
- source: https://github.com/kriegalex/vscode-cuda/issues/9
  nvcc-missing: |
    nvcc : The term 'nvcc' is not recognized as the name of a cmdlet, function, script file, or operable program.
- source: https://github.com/BuffMcBigHuge/ComfyUI-Zonos/issues/7
  compiler-missing: |
    RuntimeError: Compiler: cl is not found.
- source: https://github.com/cocodataset/cocoapi/issues/150
  compiler-missing: |
    error: Unable to find vcvarsall.bat
- source: https://github.com/RameenAbdal/StyleFlow/issues/13
  compiler-missing: |
    RuntimeError: Could not find MSVC/GCC/CLANG installation on this computer.
- source: https://github.com/ashawkey/diff-gaussian-rasterization/issues/26
  compiler-too-new: |
    /usr/include/x86_64-linux-gnu/bits/mathcalls.h(59): error: identifier "_Float32" is undefined
- source: https://github.com/wilicc/gpu-burn/issues/99
  compiler-too-new: |
    /usr/include/bits/floatn-common.h(214): error: invalid combination of type specifiers
- source: https://github.com/jianfch/stable-ts/issues/368
  cudnn-missing: |
    Could not load library libcudnn_ops_infer.so.8. Error: libcudnn_ops_infer.so.8: cannot open shared object file: No such file or directory
- source: The text of Debian 12's command-not-found
  nvcc-missing: |
    Command 'nvcc' not found, but can be installed with:
- source: The texts in PyTorch's torch/utils/cpp_extension.py
  nvcc-missing: |
    CUDA was not found on the system, please set the CUDA_HOME or the CUDA_PATH
  compiler-too-new: |
    RuntimeError: The current installed version of g++ (13.2.0) is greater than the maximum required version by CUDA 11.3.
  compiler-too-old: |
    RuntimeError: The current installed version of g++ (4.8.5) is less than the minimum required version by CUDA 11.3 (5.0.0).
  compiler-missing: |
    subprocess.CalledProcessError: Command '['which', 'c++']' returned non-zero exit status 1.
  harmless: |
    UserWarning: The detected CUDA version (12.2) has a minor version mismatch with the version that was used to compile PyTorch (12.1). Most likely this shouldn't be a problem.
    UserWarning: There are no g++ version bounds defined for CUDA version 12.2
- source: The texts in CUDA 13.0's crt/host_config.h, and in the modules of CMake 3.25
  compiler-too-new: |
    #error -- unsupported clang version! clang version must be less than 21 and greater than 3.2 .
  nvcc-missing: |
    Could not find nvcc, please set CUDAToolkit_ROOT.
    Specify CUDA_TOOLKIT_ROOT_DIR
- source: Runs of GCC 12, CUDA 13.0's nvcc, CMake 3.25, make, ninja, pip 26.2 and uv 0.13 on Debian 12
  unknown: |
    e.cpp:1:12: error: ‘foo’ was not declared in this scope
    l.cpp:(.text+0x5): undefined reference to `foo()'
    collect2: error: ld returned 1 exit status
    compilation terminated.
    e.cu(1): error: identifier "foo" is undefined
    1 error detected in the compilation of "e.cu".
    ptxas fatal   : Unresolved extern function '_Z3foov'
    nvlink error   : Undefined reference to '_Z3foov' in '/tmp/tmpxft_000041a2_00000000-11_u.o'
    nvcc fatal   : Unknown option '--foo'
    -- Configuring incomplete, errors occurred!
    make: *** No rule to make target 'b.c', needed by 'a'.  Stop.
    make: *** [Makefile:2: a] Error 1
    sh: 1: cmake9: not found
    × Getting requirements to build wheel did not run successfully.
  build-tool-missing: |
    File "site-packages/setuptools/build_meta.py", line 317, in run_setup \n exec(code, locals()) \n File "<string>", line 1, in <module> \n ModuleNotFoundError: No module named 'torch'
    CMake Error at FindPackageHandleStandardArgs.cmake:230 (message): \n Could NOT find SWIG (missing: SWIG_EXECUTABLE SWIG_DIR)
    CMake 9.0 or higher is required.  You are running version 3.25.1
  build-library-missing: |
    /usr/bin/ld: cannot find -lnothing: No such file or directory
    CMake Error at CMakeLists.txt:3 (find_package): \n By not providing "FindTorch.cmake" in CMAKE_MODULE_PATH this project has
    CMake Error at FindPkgConfig.cmake:607 (message): \n A required package was not found
  clue: |
    -- Could NOT find SWIG (missing: SWIG_EXECUTABLE SWIG_DIR)
  source-incomplete: |
    add_subdirectory given source "third_party/pybind11" which is not an \n existing directory.
    ninja: error: 'f.cpp', needed by 'e.o', missing and no known rule to make it
  gpu-too-old: |
    ptxas /tmp/tmpxft_00004161_00000000-6_p.ptx, line 21; error   : Feature 'cp.async.commit_group' requires .target sm_80 or higher
  nvcc-version-mismatch: |
    nvcc fatal   : Value 'c++29' is not defined for option 'std'
  nvcc-missing: |
    Could not find compiler set in environment variable CUDACXX:
    Could NOT find CUDA (missing: CUDA_INCLUDE_DIRS CUDA_CUDART_LIBRARY)
  compiler-missing: |
    g++-9: No such file or directory
    error: [Errno 2] No such file or directory: 'g++-9'
    Could not find compiler set in environment variable CXX:
