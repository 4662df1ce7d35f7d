---
# What `gpulab doctor` knows about running a framework. build_rules.yml has the rest, and comes first in every order.
#
# A rule's keys:
#   cause      One of `causes`, which also gives the defaults for message, fix and elsewhere. Without it the rule is a
#              clue: it is not reported, and other rules ask whether it was seen.
#   level      Findings are ranked by level, then in the order of `causes`.
#                fatal   Python cannot go on, whatever else is wrong.
#                fault   The line names the cause. This is the default.
#                likely  The line has several causes, and this is the usual one.
#                minor   The program may well work all the same.
#   certain    False if the cause is only the usual one, as it is at the level `likely`.
#   says       One wording a line. Case, quotes, backslashes and white space do not count. {a|b} is either, ... is up to
#              160 characters of the same message, and <name> is one of `values`. Text outside those must be distinctive.
#   libraries  The rule matches when one of these is named in one of `load_failures`.
#   headers, linked, programs
#              A regular expression. The rule matches when `not_found` has a line of that kind about such a name.
#   needs      A clue, without which the rule does not apply.
#   follows    The line is only a symptom if one of these causes is found. The first that is found takes it. Of two
#              rules that follow each other's cause, the graver or else the earlier one is the cause.
#   instead    Another rule, which applies in its place if all of the listed rules and clues were seen.
#   masks      No other rule may match within this one's text.
#   detail     A sentence that is added when the wording had values.
#   in_build   The fix when it is gpulab's own build that failed, if that is another. A cause may have it too.
#   tensorflow, pytorch, jax
#              A message, fix or elsewhere for that framework alone. A cause may have these too.
#
# In a message, fix or elsewhere, $framework is the framework's name, and $key is its key in the versions file.
# Every wording needs a real line, with its source, in tests/data/logs*.yml.

# A finding is about the framework whose sign came last before its end. With none before it, the log's last sign counts.
frameworks:
  tensorflow:
    name: TensorFlow
    signs: |
      tensorflow
      external/local_xla
      dso_loader.cc
      OOM when allocating tensor
  pytorch:
    name: PyTorch
    signs: |
      torch
      RuntimeError: CUDA error
      RuntimeError: cuDNN error
      CUDA out of memory
      CUDA unknown error
      NumCudaDevices
      No CUDA GPUs are available
      NVIDIA driver on your system
      DataLoader worker
      symbol: _ZN3c10
      symbol: _ZN2at
  jax:
    name: JAX
    signs: |
      jaxlib
      jax._src
      jax.errors
      jax_plugins
      packages/jax
      module 'jax
      from 'jax
      named 'jax
      JAX was built
      JAX requires
      JAX plugin
      xla_bridge
      external/xla/
      external/org_tensorflow/tensorflow
      backend failed to initialize
      Unknown backend
      No GPU/TPU
      CpuDevice(

causes:
  no-avx:
    message: This build of $framework is compiled for instructions, such as AVX, that the CPU lacks.
    fix: In a virtual machine, pass the host's CPU type through. Otherwise use another host, or a wheel built for it.
    elsewhere: Build $framework on this machine.
    tensorflow:
      fix: >-
        In a virtual machine, pass the host's CPU type through. Otherwise give this host a stack with tensorflow: "1.5",
        the last that needs no AVX, or a wheel built for it under 'files:'.
      elsewhere: Install TensorFlow 1.5, or build it on this machine.
  msvc-runtime-missing:
    message: The Microsoft Visual C++ runtime is missing or too old.
    fix: Run site.yml, and start the stack's own Python. If it persists, run gpulab-doctor on the host.
    elsewhere: Install Microsoft's newest Visual C++ Redistributable for x64.
  secure-boot:
    message: The kernel refuses the driver's module, because Secure Boot does not trust its signature.
    fix: "With driver: auto, run site.yml, which installs Ubuntu's signed modules, and reboot."
    elsewhere: Install signed modules, enrol the module's key with mokutil, or turn Secure Boot off at the console.
  driver-library-mismatch:
    message: The driver's libraries and its loaded kernel module have different versions, as after an upgrade.
    fix: Reboot, then run site.yml.
    elsewhere: Reboot. If it persists, remove all NVIDIA drivers but one.
  fabric-manager:
    message: >-
      CUDA is not ready (error 802). On a server with NVSwitch, this means that NVIDIA's fabric manager is missing, has
      stopped, or has another version than the driver. nvidia-smi works all the same.
    fix: Run site.yml. If it persists, read 'systemctl status nvidia-fabricmanager' on the host.
    elsewhere: >-
      Install nvidia-fabricmanager in exactly the driver's version, and run
      'sudo systemctl enable --now nvidia-fabricmanager'.
  gpu-too-old:
    message: The GPU is too old for this build of $framework or its CUDA.
    fix: >-
      'gpulab check --gpu NAME' gives the newest stack for the card. Pin that under $key in versions.yml and run
      site.yml, or leave a display card out with gpulab_ignore_gpus.
    elsewhere: Install an older release of $framework, or a build for an older CUDA.
    pytorch: &older_build
      fix: >-
        'gpulab check --gpu NAME' gives the newest stack for the card. In versions.yml, pin an older 'cuda:', which
        picks another build, or an older $key. Then run site.yml.
    jax: *older_build
  driver-missing:
    message: No NVIDIA driver is installed and loaded. After a kernel update, its module may be missing.
    fix: "Run site.yml, and reboot if it asks. A host with no NVIDIA GPU needs a stack with device: cpu."
    elsewhere: >-
      Install the driver and reboot, until nvidia-smi answers; 'sudo modprobe nvidia' says what stops it. A container
      needs --gpus. On a machine with no NVIDIA GPU, ignore this.
  driver-needs-reload:
    message: >-
      The driver is there, but CUDA cannot start. Mostly its nvidia_uvm module is unusable after a suspend, or was not
      loaded before a container started.
    fix: End the GPU's jobs, and run 'sudo rmmod nvidia_uvm; sudo modprobe nvidia_uvm' on the host. Or reboot it.
    elsewhere: Do the same, and then restart the container, if there is one.
  driver-too-old:
    message: The driver is older than this CUDA needs.
    fix: "Set driver: auto in versions.yml, and run site.yml with -e gpulab_reboot=when_idle."
    elsewhere: Upgrade the driver, or use a build of $framework whose CUDA is no newer than the one in nvidia-smi.
  cpu-only-build:
    message: This build of $framework has no CUDA, so it can use no GPU.
    fix: >-
      Use a stack with $key and without device: cpu, and start its own Python. Run gpulab-doctor on the host to find
      a package of your own that is imported in place of the stack's.
    elsewhere: Install a build with CUDA.
    tensorflow:
      fix: >-
        Use a stack without device: cpu; on native Windows pin tensorflow: "2.10", the last with GPU support. Run
        gpulab-doctor on the host to find a TensorFlow that is imported in place of the stack's.
      elsewhere: Replace it with tensorflow-gpu (1.x), tensorflow[and-cuda] (Linux), or on Windows 2.10 or WSL2.
    pytorch:
      elsewhere: Install a CUDA build of torch. On Windows, only PyTorch's own index has them.
    jax:
      elsewhere: Install "jax[cuda12]" or "jax[cuda13]". On Windows, JAX can use the GPU only in WSL2.
  cuda-library-missing:
    message: $framework cannot load a library of the CUDA toolkit.
    fix: >-
      Run site.yml, which installs or repairs the stack's CUDA, and start the stack's own Python. If it persists, run
      gpulab-doctor on the host.
    elsewhere: Install the CUDA that $framework was built for, and put it on PATH (Windows) or LD_LIBRARY_PATH.
    pytorch: &from_wheels
      elsewhere: >-
        $framework brings CUDA and cuDNN in its wheels. Install it again in a fresh environment, and take every other
        CUDA and cuDNN off LD_LIBRARY_PATH or PATH.
    jax: *from_wheels
  zlib-missing:
    message: This cuDNN needs zlib, which is not shipped with it and was not found.
    fix: Run site.yml, and start the stack's own Python. If it persists, run gpulab-doctor on the host.
    elsewhere: Put the 64-bit zlibwapi.dll beside cuDNN's DLLs. On Ubuntu, install zlib1g.
  cudnn-version-mismatch:
    message: The cuDNN that was loaded is not one that this build of $framework can use.
    fix: >-
      Remove the stack's cudnn pin from versions.yml, or pin the version that $framework was compiled with, and run
      site.yml. Run gpulab-doctor on the host to find another cuDNN that is loaded first.
    elsewhere: Install that cuDNN, and take every other copy off PATH or LD_LIBRARY_PATH.
    pytorch: &own_cudnn
      <<: *from_wheels
      fix: >-
        Use a stack with $key and no other framework among its packages, and start its own Python. Run gpulab-doctor on
        the host to find another cuDNN that is loaded first.
    jax: *own_cudnn
  cudnn-missing:
    message: $framework cannot load cuDNN.
    fix: >-
      Run site.yml, which installs or repairs the stack's cuDNN, and start the stack's own Python. If it persists, run
      gpulab-doctor on the host.
    elsewhere: cuDNN is a download of its own. Copy all of its libraries into the toolkit's bin (Windows) or lib64.
    pytorch: *from_wheels
    jax: *from_wheels
  gpu-too-new:
    message: The GPU is newer than this build of $framework or its CUDA.
    fix: >-
      See what the card can run with 'gpulab check --gpu NAME'. In versions.yml, pin a later 'cuda:' or a later $key,
      and run site.yml.
    elsewhere: Install a later release of $framework, built for a later CUDA.
    tensorflow:
      fix: >-
        See what the card can run with 'gpulab check --gpu NAME'. Pin a later 'tensorflow:' or 'cuda:' in versions.yml,
        or give a wheel built for the card under 'files:', and run site.yml.
      elsewhere: Install a later TensorFlow and CUDA, or use NVIDIA's own build of TensorFlow.
  libdevice-missing:
    message: XLA cannot find libdevice, which comes with CUDA's compiler and not with its runtime.
    fix: Run site.yml, and start the stack's own Python. Take --xla_gpu_cuda_data_dir out of your own XLA_FLAGS.
    elsewhere: Install nvcc, and set XLA_FLAGS=--xla_gpu_cuda_data_dir=DIR, where DIR holds nvvm/libdevice.
  ptxas-missing:
    message: $framework cannot run a usable ptxas, which comes with CUDA's compiler and not with its runtime.
    fix: Run site.yml, and start the stack's own Python.
    elsewhere: Install the nvcc of the same CUDA, and put its bin folder on PATH.
    tensorflow:
      fix: "Run site.yml, and start the stack's own Python. Before CUDA 12, cuda_source: nvidia brings the compiler."
  gpu-memory:
    message: The GPU's memory ran out. Other programs may hold some of it.
    fix: >-
      Run gpulab-doctor on the host to see who holds the memory. Set gpu_memory: growth or a fraction in versions.yml,
      and run site.yml.
    elsewhere: End other jobs and notebook kernels (see nvidia-smi), and use smaller batches.
    tensorflow:
      message: The GPU's memory ran out. By default TensorFlow takes nearly all of it, and other programs hold some.
      elsewhere: End other jobs and notebook kernels (see nvidia-smi), and set TF_FORCE_GPU_ALLOW_GROWTH=true.
    pytorch:
      fix: Use smaller batches. Run gpulab-doctor on the host to see who else holds the memory.
    jax:
      message: The GPU's memory ran out. By default JAX takes three quarters of it, and other programs hold some.
      elsewhere: End other jobs and notebook kernels (see nvidia-smi), and set XLA_PYTHON_CLIENT_PREALLOCATE=false.
  shared-memory:
    message: Shared memory (/dev/shm) is full or too small. Data workers and NCCL pass their data through it.
    fix: Look at 'df -h /dev/shm' on the host. End the jobs that fill it, or use fewer data workers.
    elsewhere: A container has little by default. Start it with a larger --shm-size, or with --ipc=host.
  package-conflict:
    message: The versions of the Python packages do not fit each other.
    fix: >-
      List your packages under the stack's 'packages' in versions.yml, so that they are solved with $framework, and run
      site.yml. Run gpulab-doctor on the host to find a package of your own that is imported in place of the stack's.
    elsewhere: Make a fresh environment, install everything in one command, and confirm it with 'pip check'.
  cpu-fallback:
    message: $framework has no GPU, and the log does not say why. Whatever did run, ran on the CPU.
    fix: >-
      Run gpulab-doctor on the host, as the same user and in the same environment. The GPU needs a stack with $key and
      without device: cpu. If you meant to use the CPU, ignore this.
    elsewhere: Check that nvidia-smi answers, that CUDA_VISIBLE_DEVICES is not empty, and that the build has CUDA.
  cupti-missing:
    message: The profiler cannot load CUPTI. Only profiling needs it.
    fix: Run site.yml, which puts CUPTI beside the stack's other libraries, and start the stack's own Python.
    elsewhere: Add the library folder of the toolkit's extras/CUPTI to PATH or LD_LIBRARY_PATH.
    pytorch:
      <<: *from_wheels
      message: PyTorch cannot load CUPTI, the profiler's library.
    jax: *from_wheels
  harmless:
    fix: Nothing needs to be done.

# Regular expressions for text that has lost its case and white space. They admit no character that a terminal acts on.
values:
  library_ending: '(?:_[a-z_]{1,30}?)?(?:(?:64)?(?:_[\d._]{0,12}?)?\.dll|\.so(?:\.(?:1\d|\d)(?:\.\d)?)?)'
  found: '\d{1,6}(?:\.\d{1,3}){0,3}'
  needed: '\d{1,6}(?:\.\d{1,3}){0,3}'
  capability: '\d{1,2}\.\d'
  minimum: '\d{1,2}\.\d'
  total: '\d{1,6}(?:\.\d{1,3})?(?:[kmg]i)?b'
  free: '\d{1,6}(?:\.\d{1,3})?(?:[kmg]i)?b'
  package: '[a-z][a-z0-9_.-]{0,60}'
  range: '[<>=!~][a-z0-9<>=!~.,*+]{1,80}?'
  module: '[a-z0-9_.]{0,80}?'
  # Names that some releases have and others lack. Another missing name may be a typing mistake in the program.
  moved_name: >-
    (?x: session|interactivesession|placeholder|contrib|configproto|gpuoptions|runoptions|graphdef|graphkeys|gfile
    |get_default_graph|reset_default_graph|get_default_session|get_variable|variable_scope|get_collection|logging|flags
    |global_variables|trainable_variables|set_random_seed|random_normal|random_uniform|truncated_normal|to_float|py_func
    |enable_eager_execution|disable_eager_execution|python_io|fixedlenfeature|estimator|adamoptimizer|filewriter
    |gradientdescentoptimizer|resize_images|resize_bilinear|rnn_cell|dtensor|tf_utils|__internal__|__version__
    |set_session|get_session|tensorflow_backend|image_dim_ordering|set_image_dim_ordering|control_flow_ops|np_utils
    |multi_gpu_model|get_custom_objects|populate_dict_with_module_objects|register_keras_serializable|cudnnlstm|cudnngru
    |imagedatagenerator|tokenizer|pad_sequences|to_categorical|load_img|img_to_array|plot_model|layernormalization
    |keyarray|devicearray|shapedarray|linear_util|tree_map|tree_multimap|tree_leaves|tree_flatten|index_update
    |xla|monitoring|float8_e|uint16|uint32|uint64|compiler|get_default_device|register_pytree_node
    |scaled_dot_product_attention|rmsnorm|register_fake|custom_op|gradscaler|lrscheduler)

load_failures: |
  Could not load {dynamic library|library|the library|} <library>
  Couldn't open CUDA library <library>
  Could not dlopen library <library>
  Could not {find|locate} <library>
  Could not find the DLL(s) <library>
  <library>: cannot open shared object file
  <library> {was|is|} not found
  <library> => not found
  <library>...not found in the system path
  Unable to load any of ...<library>
  [WinError 126] ...torch{/|}lib{/|}<library> or one of its dependencies
  gpulab: cannot load ...<library>

rules:
  # Clues
  gpu-in-use:
    says: |
      Created {TensorFlow device (|device }{/job:localhost/replica:0/task:0|}/device:GPU:
      PhysicalDevice(name='/physical_device:GPU:
  gpu-from-ampere:
    says: |
      compute capability{:|} {8.|9.|10.|11.|12.}
      major: {8|9|10|11|12} minor:
  gpu-before-volta:
    says: |
      compute capability{:|} {2.|3.|5.|6.}
      major: {2|3|5|6} minor:
  xla-gpu:
    says: |
      XLA_GPU
  cuda-from-11:
    says: |
      Successfully opened dynamic library {libcudart.so.11|cudart64_11}
  cupti-loaded:
    says: |
      Successfully opened dynamic library {libcupti|cupti}
  tensorflow-1-import:
    says: |
      tensorflow.org/install/install_sources#common_installation_problems
      No module named '_pywrap_tensorflow
  pytorch-launch:
    says: |
      CUDA kernel errors might be asynchronously reported
      Compile with TORCH_USE_CUDA_DSA
  cudnn-seeks-parts:
    says: |
      Unable to load any of ...libcudnn
      Could not load library libcudnn_
  free-memory:
    says: |
      Total memory: <total> Free memory: <free>
  not-about-the-gpu:
    masks: true
    says: |
      OOM when allocating tensor ... device:CPU:0 by allocator {cpu|mklcpu}
      Allocator ({cpu|mklcpu}) ran out of memory trying to allocate
  not-about-the-cpu:
    masks: true
    says: |
      CUDA_ERROR_ILLEGAL_INSTRUCTION
      an illegal instruction was encountered

  # The CPU and Windows' runtime
  instructions-missing:
    cause: no-avx
    level: fatal
    says: |
      compiled to use ... instructions, but these aren't available on your machine
      built using AVX instructions, which your CPU
  illegal-instruction:
    cause: no-avx
    level: fatal
    certain: false
    message: Python died of an illegal instruction. Mostly the CPU lacks AVX, which this build of $framework needs.
    tensorflow: {message: Python died of an illegal instruction. TensorFlow needs a CPU with AVX from 1.6 on.}
    says: |
      Illegal instruction
      {error code|exit code|status|ExitCode:} -1073741795
      {error code|exit code|status|ExitCode:} 3221225501
      signal 4: SIGILL
      Python ended with status -4
  dll-does-not-start:
    cause: no-avx
    level: likely
    follows: [msvc-runtime-missing]
    message: A DLL of $framework fails as it starts. Either the CPU lacks AVX, or the Visual C++ runtime is too old.
    says: |
      DLL load failed{ while importing _pywrap_tensorflow_internal|}: A dynamic link library (DLL) initialization
      DLL load failed{ while importing _pywrap_tensorflow_internal|}: 动态链接库(DLL)初始化例程失败
  msvc-library:
    cause: msvc-runtime-missing
    level: fatal
    libraries: [msvcp140, vcruntime140, concrt140, vcomp140]
    says: |
      Could not find the DLL(s) '{msvcp140|vcruntime140}
      Microsoft Visual C++ Redistributable is not installed
  dll-not-found:
    cause: msvc-runtime-missing
    level: likely
    follows: [driver-missing, cuda-library-missing, cudnn-missing]
    instead: {dll-not-found-in-tensorflow-1: [tensorflow-1-import]}
    message: Windows does not say which DLL is missing. Mostly it is the Visual C++ runtime, or else CUDA or cuDNN.
    says: |
      DLL load failed: The specified module could not be found
      DLL load failed while importing _pywrap_<module>: The specified module could not be found
      DLL load failed{ while importing _pywrap_tensorflow_internal|}: 지정된 모듈을 찾을 수 없습니다
      DLL load failed{ while importing _pywrap_tensorflow_internal|}: 找不到指定的模块
  dll-not-found-in-tensorflow-1:
    cause: cuda-library-missing
    level: likely
    follows: [msvc-runtime-missing, no-avx, driver-missing, cudnn-missing]
    message: Windows does not say which DLL is missing. Mostly it is CUDA or cuDNN, or else the Visual C++ runtime.
  torch-dll:
    cause: msvc-runtime-missing
    level: likely
    message: >-
      One of the DLLs of $framework does not load. Mostly it needs a part of the Visual C++ runtime that is missing or
      too old.
    pytorch:
      elsewhere: >-
        Install Microsoft's newest Visual C++ Redistributable for x64. For fbgemm.dll of torch 2.4.0, also install
        Visual Studio's C++ build tools.
    says: |
      [WinError {126|1114}] ...torch{/|}lib{/|}{fbgemm|c10|shm|asmjit|torch_cpu|torch_python}.dll or one of its

  # The driver
  module-signature:
    cause: secure-boot
    says: |
      {nvidia|nvidia_drm|nvidia_uvm|nvidia_modeset|nvidia_current|.ko}': Key was rejected by service
      could not insert 'nvidia<module>': {Key was rejected by service|Required key not available}
      Kernel module load error: {Key was rejected by service|Required key not available}
      The kernel module failed to load...because it was not signed by a key
      The signed kernel module failed to load
  module-locked-down:
    cause: secure-boot
    level: likely
    says: |
      unsigned module loading is restricted
      Loading of {unsigned module|unsigned modules|module with unavailable key} {is rejected|is restricted}
      PKCS#7 signature not signed with a trusted key
      could not insert 'nvidia<module>': Operation not permitted
  driver-parts-differ:
    cause: driver-library-mismatch
    detail: The module is {found}, and the libraries are {needed}.
    says: |
      kernel version <found> does not match DSO version <needed>
      Driver/library version mismatch
      NVRM: API mismatch
      RM has detected an NVML/RM version mismatch
      CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
      cudaErrorSystemDriverMismatch
      system has unsupported display driver / cuda driver combination
      CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE
      forward compatibility was attempted on non supported HW
  system-not-ready:
    cause: fabric-manager
    says: |
      system not yet initialized
      CUDA_ERROR_SYSTEM_NOT_READY
      cudaErrorSystemNotReady
  driver-dropped-gpu:
    cause: gpu-too-old
    message: This driver, or its open kernel module, does not support so old a GPU.
    fix: "Set driver: auto in versions.yml and run site.yml, which chooses a branch and a module that serve the card."
    elsewhere: Install the legacy branch that the message names, with the proprietary kernel module.
    says: |
      supported through the NVIDIA ... Legacy drivers
      because it does not include the required GPU
  driver-lacks-gpu:
    cause: driver-too-old
    follows: [gpu-too-old]
    message: This driver, or its proprietary kernel module, does not support so new a GPU.
    elsewhere: Install a later driver. Blackwell cards need its open kernel module.
    says: |
      installed in this system is not supported by the
      requires use of the NVIDIA open kernel modules
  driver-older-than-compiler:
    cause: driver-too-old
    level: minor
    message: The driver is older than CUDA's compiler, so XLA compiles more slowly.
    says: |
      driver's CUDA version is <found> which is older than the {ptxas CUDA|PTX compiler} version
  driver-library:
    cause: driver-missing
    follows: [secure-boot]
    libraries: [libcuda, nvcuda, nvidia-ml, nvml]
  driver-not-loaded:
    cause: driver-missing
    follows: [secure-boot, driver-library-mismatch, gpu-too-old, driver-too-old]
    says: |
      couldn't communicate with the NVIDIA driver
      couldn't find {libnvidia-ml.so|nvml.dll} library in your system
      kernel driver does not appear to be {running|installed} on this host
      /proc/driver/nvidia/version{ does not exist|: No such file}
      nvidia-smi: {command not found|not found|No such file}
      No such file or directory: 'nvidia-smi'
      Command 'nvidia-smi' not found
      command not found: nvidia-smi
      'nvidia-smi' is not recognized as
      Module nvidia{_uvm|_drm|_modeset|-uvm|-drm|-current|} not found
      could not insert 'nvidia<module>': {No such device|Exec format error|Invalid argument|Unknown symbol}
      {NVML|nvml error}: Driver Not Loaded
      NVML Shared Library Not Found
      NVIDIA Driver was not detected
      Found no NVIDIA driver on your system
      failed call to cuInit: {INTERNAL: CUDA error: Failed call to cuInit:|} UNKNOWN ERROR ({303|34|-1})
      CUDA_ERROR_STUB_LIBRARY
      CUDA driver is a stub library
      was unable to find libcuda.so DSO loaded into this program
      NVIDIA probe routine was not called for
      Nouveau kernel driver is currently in use
      nothing provides __cuda
  # CUDA says this with no driver at all too, so it comes after the rules for that.
  driver-insufficient:
    cause: driver-too-old
    follows: [driver-library-mismatch, driver-missing]
    says: |
      driver version is insufficient for CUDA runtime version
      cudaErrorInsufficientDriver
      CUDA_ERROR_UNSUPPORTED_PTX_VERSION
      provided PTX was compiled with an unsupported toolchain
      cudaErrorCallRequiresNewerDriver
      API call is not supported in the installed CUDA driver
      NVIDIA driver on your system is too old
      unsatisfied condition: cuda>=
  unknown-error:
    cause: driver-needs-reload
    certain: false
    follows: [secure-boot, driver-library-mismatch, driver-missing]
    says: |
      {call to cuInit|cuInit(0) failed}: CUDA_ERROR_UNKNOWN
      CUDA unknown error - this may be due to an incorrectly set up environment
      cuda runtime error ({30|999})
  no-device:
    cause: driver-missing
    level: likely
    follows: [secure-boot, driver-library-mismatch, fabric-manager, driver-needs-reload, gpu-too-old, driver-too-old]
    instead: {hidden-from-one-process: [gpu-in-use]}
    message: >-
      The driver offers no GPU. It is not properly loaded, as after a suspend or an update, or CUDA_VISIBLE_DEVICES
      hides the card, or there is none.
    fix: Run gpulab-doctor on the host, which checks CUDA_VISIBLE_DEVICES. If nvidia-smi fails, reboot and run site.yml.
    elsewhere: Unset CUDA_VISIBLE_DEVICES. If nvidia-smi fails, reboot, and then install the driver again.
    says: |
      failed call to cuInit
      CUDA_ERROR_NO_DEVICE
      no CUDA-capable device is detected
      no NVIDIA GPU device is present
      No devices were found
      NVRM: No NVIDIA {GPU|graphics adapter} found
      RmInitAdapter failed
      No CUDA GPUs are available
      CUDA driver initialization failed, you might not have a CUDA gpu
      Can't initialize NVML
      No visible GPU devices
  driver-possibly-old:
    cause: driver-too-old
    level: likely
    follows: [gpu-memory, cudnn-version-mismatch]
    message: cuDNN does not start, and the driver is older than CUDA 10.1. It may be too old for this build of cuDNN.
    says: |
      possibly insufficient driver version: {3|40|410|411|415}

  # Libraries
  cuda-library:
    cause: cuda-library-missing
    libraries: [cudart, cublas, cublaslt, cufft, curand, cusolver, cusparse, cusparselt, nvrtc, nvjitlink, nccl,
                nvtoolsext, cufile, nvshmem]
    says: |
      Unable to load {CUDA|cuBLAS|cuFFT|cuSOLVER|cuSPARSE}. Is it installed
      The {cuBLAS|cuFFT|cuSOLVER|cuSPARSE} library was not found
      cudaGetErrorString symbol not found
  cuda-library-too-old:
    cause: cuda-library-missing
    message: >-
      A CUDA library was loaded that is older than this build of $framework needs. Mostly LD_LIBRARY_PATH puts another
      CUDA before the right one.
    fix: Unset LD_LIBRARY_PATH, and start the stack's own Python. If it persists, run gpulab-doctor on the host.
    says: |
      undefined symbol: {__nvJitLink|nccl|cublas|cusparse|nvrtc}
      Found {CUDA|cuBLAS|cuFFT|cuSOLVER|cuSPARSE|cuPTI} version <found>, but JAX was built against version
      Outdated {CUDA|cuBLAS|cuFFT|cuSOLVER|cuSPARSE|cuPTI} installation found
  zlib-library:
    cause: zlib-missing
    libraries: [zlibwapi, libz]
    says: |
  cudnn-lacks-zlib:
    cause: zlib-missing
    level: likely
    message: >-
      cuDNN starts, but its convolution library does not load. Mostly that DLL is there, and zlibwapi.dll, which it
      needs, is missing (error 126) or is the 32-bit one (error 193).
    says: |
      Could not load library cudnn_cnn_infer64_8.dll. Error code {126|193}
  cudnn-version:
    cause: cudnn-version-mismatch
    detail: It loaded {found}, and was compiled with {needed}.
    says: |
      Loaded {runtime|} CuDNN library: <found> ... but source was compiled {with:|with|against} <needed>
      CuDNN library {needs to have matching major|major and minor version needs to match}
      CUDNN_STATUS_{SUBLIBRARY_|}VERSION_MISMATCH
      cuDNN version incompatibility
      Found cuDNN version <found>, but JAX was built against version <needed>
      Outdated cuDNN installation found
  cudnn-parts-differ:
    cause: cudnn-version-mismatch
    message: The libraries of two different cuDNN versions were loaded together.
    says: |
      libcudnn<module>: {undefined symbol|symbol _Z}
      version libcudnn<module> not {defined in file|found}
      [WinError 127] ...torch{/|}lib{/|}cudnn<module> or one of its dependencies
  cudnn-library:
    cause: cudnn-missing
    follows: [zlib-missing, cudnn-version-mismatch]
    instead: {cudnn-part: [cudnn-seeks-parts]}
    libraries: [cudnn]
    says: |
      Unable to load cuDNN. Is it installed
      CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED
      Cannot load symbol cudnn
      Please make sure {lib|}cudnn<module> is in your library path
  cudnn-part:
    cause: cudnn-missing
    follows: [zlib-missing, cudnn-version-mismatch]
    message: cuDNN does not find its other libraries. They are not installed, or their folder is not searched.
    elsewhere: >-
      If a wheel brought this cuDNN, put its folder, site-packages/nvidia/cudnn/lib, on LD_LIBRARY_PATH. Otherwise
      install the whole cuDNN of that version.
  some-library:
    cause: cuda-library-missing
    level: likely
    follows: [cudnn-missing]
    message: >-
      $framework cannot load a library of CUDA or cuDNN, and does not say which. TF_CPP_MAX_VLOG_LEVEL=3 makes it say.
    says: |
      Cannot dlopen some GPU libraries
      Skipping registering GPU devices
  cuda-runtime:
    cause: cuda-library-missing
    level: likely
    follows: [secure-boot, driver-library-mismatch, driver-missing, driver-too-old]
    instead: {cuda-found-later: [gpu-in-use]}
    message: >-
      The line blames the driver, but it means that the CUDA runtime did not load. A machine with no NVIDIA software at
      all prints it too, so check with nvidia-smi that the driver answers.
    says: |
      Could not find cuda drivers on your machine
      Ignore above cudart dlerror if you do not have a GPU
      Error loading CUDA libraries. GPU will not be used
  cupti-library:
    cause: cupti-missing
    level: minor
    instead: {cupti-found-later: [cupti-loaded]}
    libraries: [cupti]
    says: |
      CUPTI could not be loaded
      could not find cupti<module> in libcupti DSO
  libdevice:
    cause: libdevice-missing
    says: |
      libdevice not found at
      libdevice is required by this HLO module but was not found
      {Can't|Could not|Couldn't|Unable to} find libdevice
  ptxas-required:
    cause: ptxas-missing
    says: |
      ptxas returned an error during compilation of ptx to sass: ... {Failed to launch|Couldn't invoke|not found}
      No PTX compilation provider is available
      OP_REQUIRES failed at <module>:... {ptxas not found|Failed to launch ptxas|find a suitable version of ptxas}
      Can't find ptxas binary. You can pass the flag
  ptxas-absent:
    cause: ptxas-missing
    level: minor
    says: |
      Couldn't {invoke|get} ...ptxas{.exe|} {--version|version string}
      Failed to launch {ptxas|nvlink}
      ptxas{.exe|} not found
      ptxas: {command not found|No such file}
      Can't find ptxas binary
      Couldn't find a suitable version of {ptxas|nvlink}
      You are using ptxas <found>, which is older than
  no-child-process:
    cause: ptxas-missing
    level: minor
    message: $framework could not start a program. That is mostly ptxas, without which the driver compiles instead.
    says: |
      Start cannot spawn child process: No such file
      Call to CreateProcess failed. Error code: 2

  # The GPU's generation
  capability-too-low:
    cause: gpu-too-old
    detail: It has compute capability {capability}, and {minimum} is needed.
    says: |
      with Cuda compute capability <capability>. The minimum required Cuda capability is <minimum>
      The minimum required Cuda capability is
      CUDNN_STATUS_{NOT_SUPPORTED_|}ARCH_MISMATCH
      CUBLAS_STATUS_ARCH_MISMATCH
      Value 'sm_{20|21|30|32|35|37|50|52|53|60|61|62|70}' is not defined for option 'gpu-name'
      not built with CUDA kernel binaries compatible with compute capability {2.|3.|5.}
      with CUDA capability sm_{2|3|5|6|70}<module> is not compatible with the current PyTorch
      which is of {cuda capability|compute capability (CC)} {2.|3.|5.|6.|7.0}
      PyTorch no longer supports this GPU because it is too old
      is not compatible with devices with SM < 7.5
      which is too old to be supported by the triton GPU compiler
  too-few-cores:
    cause: gpu-too-old
    level: minor
    message: $framework leaves out a GPU that is much weaker than the machine's others.
    fix: To use it all the same, set TF_MIN_GPU_MULTIPROCESSOR_COUNT under the stack's 'env', and run site.yml.
    elsewhere: Set that variable to the card's count.
    says: |
      You can adjust this requirement with the env var TF_MIN_GPU_MULTIPROCESSOR_COUNT
  capability-too-high:
    cause: gpu-too-new
    says: |
      with CUDA capability sm_{75|8|9|1}<module> is not compatible with the current PyTorch
      which is of {cuda capability|compute capability (CC)} {8.|9.|1}
  compiled-at-first-use:
    cause: gpu-too-new
    level: minor
    message: >-
      This build of $framework or its CUDA is older than the GPU, so the driver compiles its code at first use. That is
      slow, and on some cards it fails.
    says: |
      not built with CUDA kernel binaries compatible with compute capability {6.|7.|8.|9.|1}
      Value 'sm_{75|8|9|1}...' is not defined for option 'gpu-name'
      Your CUDA software stack is old
      ptxas does not support CC
      ptxas too old. Falling back to the driver
      Unknown compute capability
      '{sm_8|sm_9|sm_1}<module>' is not a recognized processor for this target
  invalid-ptx:
    cause: gpu-too-new
    follows: [gpu-too-old, driver-too-old]
    says: |
      CUDA_ERROR_INVALID_PTX
      a PTX JIT compilation failed
      PTX version <found> does not support target
  no-kernel-image:
    cause: gpu-too-old
    level: likely
    follows: [gpu-too-new, driver-too-old]
    instead:
      no-code-for-new-gpu: [gpu-from-ampere]
      no-kernel-image: [gpu-before-volta]
      no-code-in-extension: [pytorch-launch]
    message: >-
      This build of $framework holds no code that the GPU can run. Mostly the card is too old for it, but one that is
      newer than its CUDA gives the same error. So does an extension that was compiled for other cards.
    pytorch:
      fix: >-
        'gpulab check --gpu NAME' gives the newest stack for the card. Pin that 'cuda:' or $key in versions.yml. For an
        extension, add the card to 'gpus', and list the extension under the stack's 'packages'. Then run site.yml.
    says: |
      no kernel image is available for execution on the device
      device kernel image is invalid
      {status: Internal:|Error:|failed:} invalid device function
  no-code-for-new-gpu:
    cause: gpu-too-new
    level: likely
    follows: [driver-too-old]
    message: This build of $framework, or an extension, holds no code that so new a GPU can run.
    pytorch: &extension_for_the_card
      fix: >-
        For an extension, add the card to 'gpus' in versions.yml, list the extension under the stack's 'packages', and
        run site.yml, which builds it for every card. If 'gpulab check --gpu NAME' refuses the stack itself, pin the
        'cuda:' or $key that it names.
      elsewhere: >-
        Build the extension again with the card's compute capability in TORCH_CUDA_ARCH_LIST, and in its setup.py if
        that lists architectures. If $framework itself lacks the card, install a build for a later CUDA.
  # PyTorch warns of a card that it has no code for itself. That warning is a cause of its own, and takes this line.
  no-code-in-extension:
    <<: *extension_for_the_card
    cause: gpu-too-new
    level: likely
    follows: [gpu-too-old, driver-too-old]
    message: >-
      The GPU has no code that it can run. $framework gives no warning of the card here, so mostly an extension was
      compiled for earlier cards only. Otherwise $framework itself does not support the card.
  no-binary:
    cause: gpu-too-new
    level: likely
    masks: true
    follows: [gpu-too-old, driver-too-old]
    instead: {no-kernel-image: [gpu-before-volta]}
    message: >-
      This build of $framework holds no code that the GPU can run. Mostly the card is newer than its CUDA, but one that
      is too old gives the same error.
    says: |
      CUDA_ERROR_NO_BINARY_FOR_GPU{: no kernel image is available|}
      {cuLaunchKernel|cuModuleGetFunction}(... failed with 'CUDA_ERROR_INVALID_HANDLE'
  cublas-does-not-run:
    cause: gpu-too-new
    level: likely
    follows: [gpu-memory]
    instead: {library-does-not-run: [gpu-before-volta], library-does-not-start: [cuda-from-11]}
    message: >-
      cuBLAS starts but cannot compute. That is how CUDA 10 and earlier fail on a later generation of GPU, such as the
      RTX 30 series.
    says: |
      failed to run cuBLAS routine <module>: CUBLAS_STATUS_EXECUTION_FAILED
  built-without-cuda:
    cause: cpu-only-build
    masks: true
    says: |
      appears to be a GPU, but CUDA is not enabled
      GPU support is not available on native Windows
      Torch not compiled with CUDA enabled
      module 'torch._C' has no attribute '_cuda_
      PyTorch was compiled without CUDA support
      {is_built_with_cuda|Built with CUDA|is_built_with_gpu_support|is_cuda_build}{()|}{:|=|?|?:|} False
  no-gpu-kernels:
    cause: cpu-only-build
    level: likely
    message: $framework has neither a GPU nor a kernel for the operation, as when it is built without CUDA.
    says: |
      Registered devices: [CPU{|, XLA_CPU}]{,|} Registered kernels: < no registered kernels>
  no-gpu-device:
    cause: cpu-only-build
    level: likely
    follows: [secure-boot, driver-library-mismatch, fabric-manager, gpu-too-old, driver-missing,
              driver-needs-reload, driver-too-old, cuda-library-missing, cudnn-missing]
    instead: {unusable-gpu: [xla-gpu]}
    message: >-
      The program asks for a GPU, and $framework has none. With no complaint about the driver or a library, it is
      mostly a build without CUDA.
    says: |
      {device:GPU:0|/gpu:0} but available devices are [ /job:localhost/replica:0/task:0/{device:CPU:0|cpu:0}
      '/device:GPU:0' because no devices matching that specification are registered
      Registered devices: [CPU{|, XLA_CPU|, XLA_CPU, XLA_GPU}]{,|} Registered kernels: device='GPU'
  unusable-gpu:
    cause: cuda-library-missing
    level: likely
    follows: [gpu-too-old, driver-too-old, cudnn-missing]
    message: XLA sees a GPU and $framework does not, as when a library of CUDA or cuDNN did not load.
  no-cuda-plugin:
    cause: cpu-only-build
    level: likely
    follows: [secure-boot, driver-library-mismatch, fabric-manager, gpu-too-old, driver-missing, driver-needs-reload,
              driver-too-old, cuda-library-missing, cudnn-version-mismatch, cudnn-missing]
    message: $framework has only the CPU. With no complaint about the driver or a library, its CUDA plugin is missing.
    says: |
      a CUDA-enabled jaxlib is not installed
      No GPU/TPU found, falling back to CPU
      Unknown backend{: 'gpu' requested| cuda}

  # Memory
  batch-too-large:
    cause: gpu-memory
    message: A tensor does not fit into the GPU's memory.
    fix: >-
      Use smaller batches, in evaluation too. Run gpulab-doctor on the host to see who else holds memory, and check
      that the stack's gpu_memory is not too small a fraction.
    elsewhere: Use smaller batches, and end other jobs and notebook kernels (see nvidia-smi).
    says: |
      OOM when allocating tensor
      ran out of memory trying to allocate
      Out of memory while trying to allocate
      CUDA out of memory. Tried to allocate
      Failed to allocate request for
      {ResourceExhaustedError|RESOURCE_EXHAUSTED|Resource exhausted}: ... failed to allocate memory
      Dst tensor is not initialized
  memory-taken:
    cause: gpu-memory
    says: |
      CUDA_ERROR_OUT_OF_MEMORY
      {CUBLAS|CUDNN|CUSOLVER|CUSPARSE}_STATUS_ALLOC_FAILED
      CUFFT_ALLOC_FAILED
      CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED
      cudaErrorMemoryAllocation
      {Status:|CUDA error:|CUDA|status: Internal:} out of memory
      CUDA-capable {devices are|device(s) is/are} busy or unavailable
  library-does-not-start:
    cause: gpu-memory
    level: likely
    follows: [driver-library-mismatch, gpu-too-old, driver-too-old, zlib-missing, cudnn-version-mismatch,
              cuda-library-missing, cudnn-missing]
    message: >-
      CUDA, cuDNN or cuBLAS cannot start or compute. Mostly no GPU memory is left for it, because $framework or another
      program took it all. Otherwise the driver, CUDA and cuDNN do not fit each other.
    says: |
      could not create cudnn handle
      failed to create cublas handle
      possibly insufficient driver version
      cuSolverDN call failed with status =7
      Failed to create cuSolverDN instance
      cuDNN error: CUDNN_STATUS_{NOT_INITIALIZED|INTERNAL_ERROR}
      CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate
      no supported devices found for platform CUDA
  library-does-not-run:
    cause: gpu-memory
    level: likely
    follows: [cudnn-version-mismatch, gpu-memory, gpu-too-old, driver-too-old, zlib-missing, cuda-library-missing,
              cudnn-missing, gpu-too-new]
    message: >-
      cuDNN or cuBLAS failed, and the reason is in earlier lines that are not here. Mostly the GPU's memory is full, or
      cuDNN is of the wrong version.
    says: |
      Failed to get convolution algorithm
      Check failed: stream->parent()->Get{Convolve|Rnn}
      Blas {GEMM|SGEMM|xGEMM|GEMV|xGEMV|xGEMMBatched} launch failed
      Attempting to perform BLAS operation using StreamExecutor without BLAS support
      could not destroy cudnn handle
      No algorithm worked!
      Unable to find a valid cuDNN algorithm to run convolution
      Fail to find the dnn implementation
  no-dnn-library:
    cause: cudnn-version-mismatch
    level: likely
    follows: [gpu-memory, driver-too-old, zlib-missing, cudnn-missing, cuda-library-missing, gpu-too-old]
    message: >-
      cuDNN did not start, and the reason is in earlier lines that are not here. Mostly it was found, and is older than
      the one that $framework was compiled with.
    says: |
      DNN library {is not found|initialization failed}
      was unable to find an engine to execute this computation
  no-convolution:
    cause: cudnn-version-mismatch
    level: likely
    follows: [gpu-memory, cudnn-missing, cuda-library-missing, gpu-too-old, gpu-too-new]
    message: XLA finds no way to run a convolution. Mostly this cuDNN is too old for this release of $framework.
    fix: Pin a later 'cudnn:' in versions.yml, and run site.yml.
    says: |
      Autotuner could not find any supported configs for HLO: %cudnn
  kernel-does-not-compile:
    cause: libdevice-missing
    level: likely
    follows: [libdevice-missing, ptxas-missing, gpu-too-new, driver-too-old]
    message: XLA cannot compile a kernel. Mostly it lacks libdevice or ptxas, which come with CUDA's compiler.
    says: |
      JIT compilation failed{.| [Op:}
      Generating device code failed
  shm-full:
    cause: shared-memory
    says: |
      NCCL WARN Call to posix_fallocate failed
      failed to extend /dev/shm/
      Error while creating shared memory segment
      This might be caused by insufficient shared memory
      DataLoader worker (pid <found>...) is killed by signal: Bus error
      unable to {write to file|allocate shared memory(shm) for file} </torch_

  # Packages
  ml-dtypes:
    cause: package-conflict
    level: fatal
    message: This ml_dtypes is not of a version that $framework was made for.
    elsewhere: Install the ml_dtypes that 'pip check' asks for.
    says: |
      module 'ml_dtypes' has no attribute
      JAX requires ml_dtypes version
  numpy:
    cause: package-conflict
    level: fatal
    message: This NumPy is not of a version that $framework, or a package beside it, was made for.
    elsewhere: Install the NumPy that 'pip check' asks for. Packages from before mid-2024 need "numpy<2".
    tensorflow:
      elsewhere: Install the NumPy that 'pip check' asks for. TensorFlow before 2.18 needs "numpy<2".
    says: |
      A module that was compiled using NumPy 1.x cannot be run
      numpy.{core|_core}.{multiarray|umath|_multiarray_umath} failed to import
      _ARRAY_API not found
      RuntimeError: Numpy is not available
      module compiled against {API|ABI} version
      ValueError: numpy.{dtype|ndarray|ufunc} size changed
      module 'numpy' has no attribute '{object|bool|int|float|str|complex|unicode|typeDict|dtypes}'
      was removed in the NumPy 2.0 release
      Cannot convert a symbolic {tf.|}Tensor (...) to a numpy array
      Unable to convert function return value to a Python type! The signature was () -> handle
  protobuf:
    cause: package-conflict
    level: fatal
    message: This protobuf is not of a version that $framework, or a package beside it, was made for.
    elsewhere: Install the protobuf that 'pip check' asks for. Packages from before mid-2022 need "protobuf<3.21".
    says: |
      Descriptors {cannot not|cannot|should not} be created directly
      your generated code is out of date and must be regenerated with protoc
      Detected {mismatched|incompatible} Protobuf Gencode/Runtime
      cannot import name '<module>' from 'google.protobuf
      object has no attribute 'GetPrototype'
      unexpected keyword argument 'serialized_options'
      This program requires version <found> of the Protocol Buffer runtime library
  framework-parts:
    cause: package-conflict
    level: fatal
    message: The packages that make up $framework are of different releases, or were built for different CUDAs.
    says: |
      {RuntimeError:|No such} operator torchvision::
      Couldn't load custom C++ ops
      PyTorch and torchvision were compiled with different CUDA
      but this version of jax requires version
      is newer than and incompatible with jax version
      is not compatible with the installed jaxlib version
  keras-2-and-3:
    cause: package-conflict
    level: fatal
    certain: false
    message: The program or a saved model was written for another major version of Keras.
    fix: Use a stack whose 'keras:' has the major version that the program or the model was written for.
    elsewhere: Install that Keras, or save the model's weights with it and load them into a new model.
    says: |
      Unrecognized keyword arguments passed to ...{time_major|groups|batch_input_shape|input_length}:
      Unrecognized keyword arguments: ['batch_shape'
      Argument(s) not recognized: ...'lr':
  keras-and-others:
    cause: package-conflict
    level: fatal
    certain: false
    message: Keras, another package or the program itself was written for a different version of $framework.
    says: |
      cannot import name '<moved_name>' from '{tensorflow|keras|torch|jax}
      cannot import name '<module>' from '{tensorflow.python|keras.src|keras.engine|torch._|jax._src|jaxlib}
      cannot import name '{dtensor|tf_utils}'
      module '{tensorflow|keras|torch|jax}<module>' has no attribute '<moved_name>
      module '{tensorflow.python|keras.src|keras.engine|torch._|jax._src|jaxlib}<module>' has no attribute
      module 'jax.{core|tree_util|interpreters|lib|experimental|sharding|extend}<module>' has no attribute
      'Config' object has no attribute 'define_bool_state'
      No module named '{tensorflow.contrib|tensorflow.python|tensorflow.compat|tensorflow.keras|tf_keras}
      No module named 'keras.{engine|src|legacy|wrappers|utils.|layers.|preprocessing.|backend.}
      No module named '{torch._six|torchvision.transforms.functional_tensor|jax.config|jax.linear_util}
      Keras requires TensorFlow <found> or higher
      Your currently installed version of Keras is Keras 3
      Another metric with the same name already exists
      Duplicate plugins for name
      Keras cannot be imported. Check that it is installed
      This version of TensorFlow Probability requires TensorFlow version
      version `{GLIBCXX|CXXABI}_<found>' not found
  no-solution:
    cause: package-conflict
    message: pip, uv or conda finds no set of versions that satisfies everything that was asked for, with this Python.
    says: |
      ResolutionImpossible
      because these package versions have conflicting dependencies
      No matching distribution found for {tensorflow|keras|tf-|tf_|torch|jax}
      Could not find a version that satisfies the requirement {tensorflow|keras|tf-|tf_|torch|jax}
      No solution found when resolving
      {LibMamba|}UnsatisfiableError
      specifications were found to be {incompatible|in conflict}
      Could not solve for environment specs
      Encountered problems while solving
      requires a different Python
  requirement-not-met:
    cause: package-conflict
    level: minor
    detail: One of them needs {package}{range}.
    says: |
      has requirement <package><range>, but you{'ll|} have
      requires <package><range>, but you{'ll|} have
      , but you{'ll|} have ... which is incompatible
      This behaviour is the source of the following dependency conflicts
      A NumPy version >=... is required for this version of SciPy
      Tensorflow Addons supports using Python ops for all Tensorflow versions above

  # No GPU, and no reason for it
  only-the-cpu:
    cause: cpu-fallback
    level: likely
    follows: [secure-boot, driver-library-mismatch, fabric-manager, gpu-too-old, driver-missing, driver-needs-reload,
              driver-too-old, cpu-only-build, cuda-library-missing, cudnn-version-mismatch, cudnn-missing, gpu-too-new,
              gpu-memory]
    says: |
      {CUDA|GPU|GPUs} available{:|?|=} {False|No|0|[]}
      CUDA is not available{.| or torch_xla is imported.} Disabling
      is set as true but no accelerator is found
      Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False
      Num GPUs: 0
      list_physical_devices('GPU')){)|} []
      [CpuDevice(id=0)]
      Unable to initialize backend '{cuda|gpu}'
      {CUDA backend|Backend 'cuda'} failed to initialize
      Jax plugin configuration error

  # Harmless
  registered-twice:
    cause: harmless
    message: Two parts of $framework register the same plug-in. It is logged as an error, and changes nothing.
    says: |
      Unable to register {cuDNN|cuFFT|cuBLAS} factory
      Attempting to register factory for plugin
      computation placer already registered
  tensorrt:
    cause: harmless
    masks: true
    message: TensorRT is optional. Only converting a model with TF-TRT needs it.
    says: |
      TF-TRT Warning
      Cannot dlopen some TensorRT libraries
      Could not load dynamic library '{libnvinfer|nvinfer}<module>'
      Could not load dynamic library 'libnvinfer<module>'; dlerror: lib<module>: cannot open shared object file
  numa:
    cause: harmless
    message: The system does not say which NUMA node the GPU is on, so $framework assumes the first.
    says: |
      successful NUMA node read from SysFS had negative value
      could not open file to read NUMA node
      Your kernel may have been built without NUMA support
      Could not identify NUMA node of
  onednn:
    cause: harmless
    message: oneDNN speeds up work on the CPU, and may change the last digits of results.
    says: |
      oneDNN custom operations are on
  cpu-could-do-more:
    cause: harmless
    message: The CPU has instructions that this build does not use everywhere. That has no effect on the GPU.
    says: |
      Your CPU supports instructions that this TensorFlow binary was not compiled to use
      This TensorFlow binary is optimized {with|to use}
      The TensorFlow library wasn't compiled to use
  allocator-retries:
    cause: harmless
    masks: true
    message: A faster algorithm wanted more GPU memory than was free, so $framework used another.
    says: |
      ran out of memory trying to allocate ... The caller indicates that this is not a failure
      Garbage collection: deallocate free memory regions
  large-allocation:
    cause: harmless
    message: A large array was put into main memory. It matters only if the program is then killed.
    says: |
      exceeds 10% of {free|} system memory
  driver-compiles:
    cause: harmless
    message: The driver compiles GPU code in place of ptxas, with the same results.
    says: |
      Invoking {GPU asm compilation|ptxas} {is supported on Cuda non-Windows platforms only|not supported on Windows}
      Relying on driver to perform ptx compilation
  profiler-needs-rights:
    cause: harmless
    message: The driver lets only administrators profile the GPU. Training is not affected.
    says: |
      CUPTI_ERROR_INSUFFICIENT_PRIVILEGES
  tainted-kernel:
    cause: harmless
    message: The kernel notes that NVIDIA's module is not its own, and loads it.
    says: |
      nvidia: module verification failed: signature and/or required key missing
      nvidia: {loading out-of-tree module|module license 'NVIDIA'} taints kernel
  notices:
    cause: harmless
    message: $framework reports on its own logging, tuning or compiling.
    says: |
      All log messages before absl::InitializeLog() is called
      Not creating XLA devices, tf_xla_enable_xla_devices not set
      None of the MLIR optimization passes are enabled
      disabling MLIR crash reproducer
      this does not indicate an error and you can ignore this message
      Local rendezvous is aborting with status: OUT_OF_RANGE: End of sequence
      TensorFloat-32 will be used for the matrix multiplication
      Registers are spilled to local memory
      Delay kernel timed out
      Skipping the delay kernel, measurement accuracy will be reduced
      Trying algorithm ... is taking a while
      '+ptx<found>' is not a recognized feature for this target
      Overriding {orig_value|allow_growth} setting because the TF_FORCE_GPU_ALLOW_GROWTH
      layout failed: {INVALID_ARGUMENT|Invalid argument}: Size of values 0 does not match size of permutation
      OpKernel ('op: ... for unknown op
      TensorFloat32 tensor cores for float32 matrix multiplication available but not enabled
      destroy_process_group() was not called before program exit
  other-backends:
    cause: harmless
    masks: true
    message: $framework also looks for TPUs and for AMD's GPUs, and finds none.
    says: |
      Unable to initialize backend '{tpu|rocm}'
      Failed to open libtpu.so: libtpu.so: cannot open shared object file
  deprecations:
    cause: harmless
    message: Something is deprecated, and still works.
    says: |
      is deprecated and will be removed in a future version
      is deprecated. Please use tf.
      Conversion of the second argument of issubdtype
      RuntimeWarning: numpy.{dtype|ndarray|ufunc} size changed
  older-generated-code:
    cause: harmless
    message: protobuf supports code that was generated for the major version before its own, and only warns.
    says: |
      Protobuf gencode version <found> is {exactly one major version|} older than the runtime version
  cuda-found-later:
    cause: harmless
    message: The first search for CUDA failed, but the same log shows that $framework found a GPU.
  hidden-from-one-process:
    cause: harmless
    message: One process saw no GPU, as a data worker often does, but the same log shows that $framework found one.
  cupti-found-later:
    cause: harmless
    message: CUPTI was not found under one name, and was then loaded under another.
