---
# What `gpulab doctor` knows about building packages from source. The head of rules.yml explains the format.

causes:
  disk-full:
    message: A disk is full, or the user's quota is used up. Compilers and pip write much into the temporary folder.
    fix: >-
      Look at 'df -h' and 'df -i', and free the disk that is full. On a host, playbooks/prune.yml deletes old builds.
    in_build: Look at 'df -h' and 'df -i' on the machine that builds, and free the disk that is full.
    elsewhere: Free the disk, or set TMPDIR to a folder on a larger one.
  build-memory:
    message: The compiler ran out of main memory, or was killed for using too much. Each parallel job needs its own.
    fix: >-
      List the package under the stack's 'packages', and run 'gpulab build'. If that runs out of memory too, set
      build_env: {PACKAGE: {MAX_JOBS: "1"}}, or name a larger machine as gpulab_builder.
    in_build: >-
      End other programs, set build_env: {PACKAGE: {MAX_JOBS: "1"}} for the stack, or name a machine with more memory
      as gpulab_builder.
    elsewhere: Build with MAX_JOBS=1 or 'make -j1', or add swap.
  nvcc-version-mismatch:
    message: The nvcc that the build found is not of the CUDA that $framework was built with.
    fix: &own_toolchain >-
      List the package under the stack's 'packages' in versions.yml: gpulab builds it with the nvcc of the stack's
      CUDA and a g++ that fits. To compile code yourself, set nvcc: true for the stack, run site.yml, and activate it.
    in_build: &no_other_toolchain >-
      Take CUDA_HOME, CC and CXX out of the package's build_env, and compilers out of conda_packages. If the package
      itself names a compiler's path, change that in a copy, and list the copy as 'NAME @ ./FOLDER'.
    elsewhere: >-
      Install the nvcc of the same CUDA as $framework and point CUDA_HOME at it, or install a build of $framework for
      the CUDA of your nvcc.
  nvcc-missing:
    message: The build needs nvcc, CUDA's compiler, and finds none. The driver and CUDA's libraries do not include it.
    fix: *own_toolchain
    in_build: &needs_nvcc >-
      Set nvcc: true for the stack, which must not have device: cpu. Take CUDA_HOME out of the package's build_env.
    elsewhere: Install the CUDA toolkit that $framework was built with, and set CUDA_HOME to the folder of bin/nvcc.
  compiler-too-new:
    message: The C++ compiler is newer than this nvcc supports.
    fix: *own_toolchain
    in_build: *no_other_toolchain
    elsewhere: >-
      Install an older g++, and name it and its gcc in CXX, CUDAHOSTCXX and CC. On Windows, use an older Visual Studio.
      Or move to a later CUDA.
  compiler-too-old:
    message: The C++ compiler is older than this code, $framework or nvcc needs.
    fix: *own_toolchain
    in_build: Pin a later 'cuda:' for the stack, which allows a later g++, or an earlier release of the package.
    elsewhere: Install a later g++ that your nvcc supports, and name it and its gcc in CXX and CC.
  compiler-missing:
    message: No C or C++ compiler was found, or only gcc without the g++ of the same version.
    fix: >-
      List the package under the stack's 'packages' in versions.yml, and gpulab builds it. For code that is compiled
      as it runs, set nvcc: true for the stack, which brings g++ too, and run site.yml. On Windows, name a ready wheel
      under 'wheels'.
    in_build: *no_other_toolchain
    elsewhere: On Ubuntu, install build-essential. On Windows, use the prompt of Visual Studio's C++ build tools.
  python-headers-missing:
    message: >-
      The compiler cannot find Python's own headers or its library. Ubuntu's Python has them in a package of their own.
    fix: >-
      Use a stack's Python, which has its headers, or an environment made from it. List the package under the stack's
      'packages', and run site.yml.
    in_build: The stack's Python has its headers. If the package names another Python, change that in a copy of it.
    elsewhere: >-
      Install python3-dev, or the one of your Python's version, such as python3.12-dev. On Windows, use a full Python
      and not the embedded one.
  build-tool-missing:
    message: The build needs a program, such as ninja, CMake, SWIG or Rust's compiler, that is not installed.
    fix: >-
      Add the program to the stack's conda_packages, or to its system_packages, and run site.yml. List the package
      itself under 'packages'.
    in_build: Add the program to the stack's conda_packages, or pin a release of the package that has a wheel.
    elsewhere: Install the program, and activate the environment that has it, so that it is on PATH.
  source-incomplete:
    message: A file of the package's own source is missing. Mostly it is in a git submodule that was not cloned.
    fix: >-
      List the package as 'NAME @ git+URL' under the stack's 'packages', which brings its submodules. In a folder, run
      'git submodule update --init --recursive' first.
    elsewhere: Clone the repository with --recursive, and install from there.
  build-library-missing:
    message: The build cannot find a header or a library. Mostly a development package is not installed.
    fix: >-
      Add the library to the stack's conda_packages, or its -dev package to system_packages, and run site.yml. If the
      file is part of the package's own repository, list it as 'NAME @ git+URL', which brings its submodules.
    in_build: >-
      Add the library to the stack's conda_packages. If the file is part of the package's own repository, list it as
      'NAME @ git+URL', which brings its submodules.
    elsewhere: Find the package with 'apt-file search FILE', or clone the repository with --recursive.
  architectures-missing:
    message: The build sees no GPU, and was not told which architectures to compile for.
    fix: >-
      Name the lab's cards under 'gpus' in versions.yml, and list the package under the stack's 'packages'. With
      nvcc: true, your own builds get the same architectures.
    in_build: >-
      Name the lab's cards under 'gpus' in versions.yml. If the package has a variable of its own for them, set it
      under build_env.
    elsewhere: Set TORCH_CUDA_ARCH_LIST to the card's compute capability, as in TORCH_CUDA_ARCH_LIST=8.6.
  build-needs-network:
    message: The build tried to download something, and could not.
    fix: >-
      gpulab builds with no network. Set the package's switch for building without downloads under build_env, if it
      has one. Or put the files into a copy of its source and list that as 'NAME @ ./FOLDER', or name a ready wheel
      under 'wheels'.
    elsewhere: Check the network and the proxy, or download the file yourself and put it where the build looks.
  extension-not-built:
    message: >-
      The package's compiled part is missing. It was never built, its build failed, or the build left it out because
      it found no nvcc.
    fix: &with_its_kernels >-
      List the package under the stack's 'packages' in versions.yml and run site.yml, so that gpulab builds it with
      the stack's nvcc. If the package has a switch for its CUDA code, set it under build_env.
    elsewhere: Set CUDA_HOME and FORCE_CUDA=1, delete the package's build folder, and install it again with no cache.
  system-package-missing:
    message: A library or a program of the system is missing, which pip does not install.
    fix: Add it to the stack's system_packages in versions.yml, and run site.yml. With no root, use conda_packages.
    elsewhere: Install it with apt. libGL is in libgl1, and dot is in graphviz.

values:
  file: '[a-z0-9_./+-]{1,100}'
  path: '(?:[a-z0-9_./:+~-]{0,160}?(?:[/:-]|bin))?'
  # What many a setup.py imports. A module that is missing after a failed build is more often the package itself.
  build_module: 'torch|tensorflow|numpy|cython|setuptools|pkg_resources|wheel|packaging|pybind11|psutil|skbuild'
  removed_name: 'at_check|th[c_][a-z0-9_]{1,60}?'

# How programs say that something is missing. The first rule whose key of the same name matches <name> takes the line.
not_found:
  headers: |
    fatal error: <name>{:|：}
    fatal error: '<name>' file not found
    Cannot open include file: '<name>'
    error: include file '<name>' not found
  linked: |
    ld: cannot find -l<name>
    LNK{1104|1181}: cannot open {input|} file '<name>.lib'
  programs: |
    No such file or directory: '<path><name>{.exe|}'
    command '<path><name>{.exe|}' failed: {No such file|None}
    unable to execute '<path><name>':
    <name>{.exe|}: {command|} not found
    <name>: No such file or directory
    {The term|} '<name>{.exe|}' is not recognized as
    Command '<name>' not found
    Command '['{which|where}', '<name>']' returned non-zero

rules:
  # Clues
  a-build:
    says: |
      subprocess-exited-with-error
      Failed building wheel for
      Getting requirements to build
      The build backend returned an error
      python setup.py {egg_info|bdist_wheel|install|develop|build}
      setup.py", line
      setuptools{/|}build_meta.py
      running {bdist_wheel|build_ext}
      CMake Error
      ninja: build stopped
  a-failed-compile:
    says: |
      ninja: build stopped
      Error compiling objects for extension
      error: command '<path>{nvcc|gcc|g++|c++}' failed with exit
  optional-for-cmake:
    masks: true
    says: |
      -- Could NOT find
  builds-without-download:
    says: |
      Precompiled wheel not found. Building from source

  # The machine
  no-space:
    cause: disk-full
    level: fatal
    follows: [shared-memory]
    says: |
      No space left on device
      Disk quota exceeded
  compiler-killed:
    cause: build-memory
    level: fatal
    says: |
      signal terminated program {cc1|lto1|as|ld}
      ld terminated with signal 9
      internal compiler error: Killed
      died due to signal 9
      virtual memory exhausted
      {cc1plus|cc1}{.exe|}: out of memory allocating
      compiler is out of heap space
      compiler limit: internal heap limit reached
  job-killed:
    cause: build-memory
    certain: false
    needs: a-failed-compile
    says: |
      Killed
  download-fails:
    cause: build-needs-network
    needs: a-build
    instead: {no-ready-wheel: [builds-without-download]}
    says: |
      Could not resolve host
      Couldn't resolve host name
      Temporary failure in name resolution
      Name or service not known
      Failed to establish a new connection
      urlopen error
      Network is unreachable
      Remote end closed connection without response
      Each download failed
      Failed to connect to <module> port

  # nvcc
  other-nvcc:
    cause: nvcc-version-mismatch
    level: fatal
    detail: nvcc is of CUDA {found}, and CUDA {needed} is needed.
    says: |
      The detected CUDA version (<found>) mismatches the version that was used to compile PyTorch (<needed>)
      mismatches the version that was used to compile
      Installed CUDA version <found> does not match the version torch was compiled with <needed>
      Cuda extensions are being compiled with a version of Cuda that does not match
  nvcc-too-old:
    cause: nvcc-version-mismatch
    level: fatal
    message: The nvcc that the build found is older than the package needs. It may not be of the CUDA of $framework.
    fix: >-
      Pin a 'cuda:' that the package supports, and list the package under the stack's 'packages': gpulab builds it
      with the nvcc of that CUDA. To compile code yourself, set nvcc: true for the stack.
    in_build: Pin a later 'cuda:' or $key for the stack, or an earlier release of the package.
    says: |
      is only supported on CUDA <needed> and above
      CUDA <needed> or higher is required {to build|for compute}
      nvcc fatal : Value 'c++<found>' is not defined for option 'std'
  no-nvcc:
    cause: nvcc-missing
    level: fatal
    programs: 'nvcc'
    says: |
      CUDA_HOME environment variable is not set
      CUDA_HOME does not exist
      CUDA_HOME is {None|not set}
      Cannot find CUDA_HOME
      nvcc compiler not found on $PATH
      Could NOT find CUDA{Toolkit|} (missing
      CUDA was not found on the system, please set the CUDA_HOME
      The nvcc binary could not be located
      was requested, but nvcc was not found
      name 'bare_metal_version' is not defined
      cuda_dir + "/bin/nvcc"...unsupported operand type(s) for +: 'NoneType'
      No CMAKE_CUDA_COMPILER could be found
      {Failed to|Could not} find nvcc
      Could not find compiler set in environment variable CUDACXX
      Specify CUDA_TOOLKIT_ROOT_DIR
      No CUDA toolset found
  setup-wants-cuda:
    cause: nvcc-missing
    certain: false
    message: The package's setup.py stops because it finds no nvcc, or no GPU. It does not say which.
    says: |
      NotImplementedError: Cuda is not availab
  no-cuda-headers:
    cause: nvcc-missing
    level: fatal
    message: >-
      The build cannot find CUDA's headers or the libraries to link with. They come with the whole toolkit, and not
      with its runtime or with nvcc alone.
    headers: >-
      (?x: (cuda|cublas|cusparse|cusolver|curand|cufft|nvrtc|nvtoolsext|device_launch)\w*\.h(pp)?
      |(thrust|cub|crt|nv|cuda|nvtx3)/[\w/.]+)
    linked: 'cudart(_static)?|cudadevrt|cublas(lt)?|cusparse|cusolver|curand|cufft|nvrtc|nvtoolsext'
    elsewhere: Install the whole CUDA toolkit that $framework was built with, and point CUDA_HOME at it.
  no-driver-to-link:
    cause: build-library-missing
    level: fatal
    message: The linker cannot find libcuda.so. The driver's libcuda.so.1 does not serve under that name.
    fix: "Set nvcc: true for the stack, run site.yml, and activate the stack."
    in_build: *needs_nvcc
    elsewhere: Add the toolkit's lib64/stubs to LIBRARY_PATH, and not to LD_LIBRARY_PATH.
    linked: 'cuda'

  # The GPU's architecture
  architecture-unknown:
    cause: gpu-too-new
    level: fatal
    message: The code is compiled for a GPU that is newer than this nvcc, or than this release of $framework knows.
    fix: >-
      List the package under the stack's 'packages', or set nvcc: true, so that the stack's own nvcc compiles it. If
      that fails too, pin a later 'cuda:' or $key.
    in_build: Pin a later 'cuda:' or $key for the stack, or take the newest card out of 'gpus'.
    elsewhere: >-
      Check with 'nvcc --version' that the build finds the right nvcc, and install a later CUDA. Or compile for an
      earlier architecture with PTX, as in TORCH_CUDA_ARCH_LIST=8.0+PTX.
    says: |
      Unsupported gpu architecture '{compute|sm}_{75|8|9|1}
      Unknown CUDA arch ({7.5|8.|9.|1}
  architecture-dropped:
    cause: gpu-too-old
    level: fatal
    certain: false
    message: >-
      The code is compiled for an old GPU that this nvcc does not know. Mostly the package lists architectures that
      later CUDAs have dropped. An nvcc that is older than the GPU says the same.
    fix: >-
      If the card is under 'gpus' in versions.yml, pin an older 'cuda:'. If the package's own setup.py lists it, take
      it out in a copy, and list the copy as 'NAME @ ./FOLDER' under the stack's 'packages'.
    elsewhere: Take the architecture out of TORCH_CUDA_ARCH_LIST or of the package's build files, or use an older CUDA.
    says: |
      Unsupported gpu architecture '{compute|sm}_{2|3|5|6|70|72}
  feature-needs-later-gpu:
    cause: gpu-too-old
    certain: false
    message: The package's CUDA code uses a feature that the oldest of the architectures it is compiled for lacks.
    fix: >-
      Take the old cards out of 'gpus' in versions.yml. To keep them for other packages, give this one its own
      TORCH_CUDA_ARCH_LIST under build_env. It will not run on those cards.
    elsewhere: Set TORCH_CUDA_ARCH_LIST to later architectures only.
    says: |
      requires .target sm_<found> or higher
      no instance of overloaded function "atomicAdd" matches the argument list
      identifier "__h{fma|add|mul|sub}{2|}" is undefined
  no-architecture:
    cause: architectures-missing
    level: fatal
    masks: true
    says: |
      arch_list[-1] += '+PTX'...IndexError: list index out of range
      Unknown CUDA arch () or GPU not supported
      Unknown compute capability. Specify the target

  # The C++ compiler
  gcc-after-nvcc:
    cause: compiler-too-new
    level: fatal
    detail: It takes GCC up to {needed}.
    says: |
      #error -- unsupported GNU version! gcc versions later than <needed> are not supported
      unsupported GNU version
      unsupported clang version! clang version must be less than
      unsupported Microsoft Visual Studio version
      is greater than the maximum required version by CUDA
      STL1002: Unexpected compiler version, expected CUDA
  headers-after-nvcc:
    cause: compiler-too-new
    level: fatal
    message: This nvcc cannot read the headers of the system's C or C++ library, which are newer than it is.
    elsewhere: Move to a later CUDA. For an error in the C++ library's headers, an older g++ in CXX helps too.
    says: |
      {std_function.h|tuple}:<found>:<needed>: error: parameter packs not expanded with
      exception specification is incompatible with that of previous function "{cospi|sinpi|rsqrt}
  error-in-system-header:
    cause: compiler-too-new
    certain: false
    message: nvcc finds errors in the system's own headers. Mostly the C++ compiler is newer than this nvcc supports.
    says: |
      type_traits(<found>): error: {type name is not allowed|identifier "__}
      c++config.h(<found>): error:
      error: identifier "_Float{32|64|128}{x|}" is undefined
      floatn{-common|}.h(<found>): error:
      basic_string.tcc:<found>:<needed>: error: cannot call member function
  old-gcc:
    cause: compiler-too-old
    level: fatal
    says: |
      with a too old version of GCC
      is less than the minimum required version by CUDA
      error: unrecognized command{-|}line option '-std={c|gnu}++
  old-standard:
    cause: compiler-too-old
    certain: false
    message: >-
      The headers of $framework need a later C++ standard. Either the compiler is too old, or the package asks for an
      earlier standard with -std.
    fix: &older_framework >-
      Pin the $key that the package was written for, or a later release of the package. Or correct a copy of its
      source, and list that as 'NAME @ ./FOLDER' under the stack's 'packages'.
    elsewhere: Raise -std in the package's setup.py, or install a later g++.
    says: |
      C++<found> or later compatible compiler is required to use
      #error You need C++<found> to compile PyTorch
  no-compiler:
    cause: compiler-missing
    level: fatal
    programs: '(gcc|g\+\+|c\+\+|cc|clang\+\+|clang)(-\d+)?|cl'
    says: |
      Failed to find C compiler
      No working C++ compiler found
      No CMAKE_{C|CXX}_COMPILER could be found
      ERROR: Unknown compiler(s)
      Compiler: cl is not found
      Unable to find vcvarsall.bat
      Could not find GCC executable
      Could not find MSVC/GCC/CLANG installation
      Microsoft Visual C++ <found> {or greater|} is required
      Cannot find compiler 'cl.exe' in PATH
      {cannot execute|error trying to exec} 'cc1plus'
      Could not find compiler set in environment variable {CC|CXX}:
  no-program-on-windows:
    cause: compiler-missing
    level: likely
    follows: [nvcc-missing, build-tool-missing]
    message: The build cannot start a program, and Windows does not say which. Mostly it is the C++ compiler, or nvcc.
    says: |
      running build_ext error: [WinError 2]
  compiler-does-not-run:
    cause: compiler-missing
    level: likely
    follows: [compiler-missing, compiler-too-new, build-tool-missing, disk-full]
    says: |
      Failed to preprocess host compiler properties
      CMAKE_{C|CXX}_COMPILER not set, after EnableLanguage
      Error checking compiler version for cl

  # What else a build needs
  no-python-headers:
    cause: python-headers-missing
    level: fatal
    headers: '([\w/.-]+/)?(python|pyconfig)\.h'
    linked: 'python[\d.]*m?'
    says: |
      Failed to find Python libs
      Could not find Python.h
      Could NOT find Python<module> (missing: ...{Development|INCLUDE_DIR}
      ERROR: Python dependency not found
  no-tool:
    cause: build-tool-missing
    level: fatal
    programs: >-
      (?x: ninja|cmake|n?make|swig|cargo|rustc|pkg-config|bazel|protoc|meson|git|gfortran|autoreconf|automake
      |libtoolize|mpicc)
    says: |
      Ninja is required to load C++ extension
      CMake must be installed to build
      CMake was unable to find a build program
      {can't|Can not} find Rust compiler
      Could NOT find SWIG
      CMake <needed> or higher is required
  no-build-module:
    cause: build-tool-missing
    level: fatal
    needs: a-build
    instead: {written-for-older-python: [written-for-older-python]}
    message: >-
      The package's setup.py imports a Python package that it does not declare. pip and uv build in an environment of
      their own, which does not have it even if yours does.
    fix: >-
      List the package under the stack's 'packages' in versions.yml, with the one that it imports. gpulab builds it
      against the stack.
    in_build: Add the package that it imports to the stack's 'packages'.
    elsewhere: Install the missing package first, and then this one with --no-build-isolation.
    says: |
      Error: No module named '<build_module>
      {/|File "}setup.py", line ...Error: No module named
      exec(code, locals())...Error: No module named
  cmake-too-new:
    cause: package-conflict
    level: fatal
    message: The package was written for a CMake so old that CMake 4 refuses it.
    fix: 'List it under the stack''s ''packages'', and set build_env: {PACKAGE: {CMAKE_POLICY_VERSION_MINIMUM: "3.5"}}.'
    elsewhere: Set CMAKE_POLICY_VERSION_MINIMUM=3.5, or install "cmake<4".
    says: |
      Compatibility with CMake < 3.5 has been removed
  written-for-older-framework:
    cause: package-conflict
    level: fatal
    message: The package's C++ code uses a part of $framework that this release no longer has.
    fix: *older_framework
    elsewhere: Install the release of $framework that the package was written for, or correct the package's source.
    headers: '(th|thc|thcunn)/[\w/.]+|thc?\.h'
    says: |
      error: '<removed_name>' was not declared
      error: identifier "<removed_name>" is undefined
      "const at::DeprecatedTypeProperties" to "c10::ScalarType"
  written-for-older-python:
    cause: package-conflict
    level: fatal
    message: The package, or a tool that builds it, uses a part of Python that this version no longer has.
    fix: Pin a later release of the package under the stack's 'packages', or an older 'python:' for the stack.
    elsewhere: Install a later release of the package and of setuptools, or use an older Python.
    headers: 'longintrepr\.h'
    says: |
      module 'pkgutil' has no attribute 'ImpImporter'
      No module named 'distutils'
  links-to-other-framework:
    cause: package-conflict
    certain: false
    message: >-
      The linker does not find a function of $framework. Mostly the code was compiled with the headers of another
      release, or for the other C++ ABI.
    fix: Delete the package's build folder, and list it under the stack's 'packages', so that gpulab builds it.
    in_build: *older_framework
    elsewhere: Delete the build folder, and compile with the _GLIBCXX_USE_CXX11_ABI that $framework was built with.
    says: |
      undefined reference to `{c10|at|torch|caffe2|tensorflow}::
      unresolved external symbol ...{ c10| at| torch}::
  no-submodule:
    cause: source-incomplete
    level: fatal
    certain: false
    headers: '(glm|cutlass|cute|third_?party)/[\w/.]+'
    says: |
      add_subdirectory given source ... which is not an existing directory
      missing and no known rule to make it
      does not contain a CMakeLists.txt file
      Cannot find source file:
  optional-library:
    cause: build-library-missing
    level: minor
    message: The linker cannot find libaio or cuFile. DeepSpeed tries both as it starts, and mostly needs neither.
    fix: To offload to NVMe disks, add libaio-dev to the stack's system_packages. Otherwise ignore this.
    elsewhere: Install libaio-dev, or ignore this.
    linked: 'aio|cufile'
    says: |
      async_io requires the dev libaio
  no-library:
    cause: build-library-missing
    level: fatal
    headers: '[\w/.+-]+\.(h|hh|hpp|hxx|cuh|inl)|eigen3?/[\w/]+'
    linked: '.+'
  no-cmake-package:
    cause: build-library-missing
    level: fatal
    follows: [nvcc-missing, python-headers-missing, build-tool-missing]
    says: |
      (find_package): {Could not find a package configuration file|By not providing}
      (message): Could NOT find
      (message): A required package was not found

  # After the build
  built-for-the-cpu:
    cause: cpu-only-build
    level: fatal
    message: An extension was built without its CUDA code. Many builds do that silently when they see no GPU.
    fix: *with_its_kernels
    elsewhere: Set CUDA_HOME and FORCE_CUDA=1, delete the package's build folder, and install it again with no cache.
    says: |
      {Error:|is} not compiled with {GPU|CUDA} support
      implementation for device cuda:<found> not found
  compiled-part-missing:
    cause: extension-not-built
    level: fatal
    says: |
      No module named 'mmcv._ext'
      NameError: name '_C' is not defined
      No module named '<module>_cuda'
      cannot import name '_C' from
      _kernels not installed
      torch_extensions/<path><module>.so: cannot open shared object file
      _so.so: cannot open shared object file
  built-for-other-framework: &built_for_other
    cause: package-conflict
    level: fatal
    message: A compiled package was built for another release of $framework, another CUDA or another C++ ABI.
    fix: >-
      Build the package against this $framework: list it under the stack's 'packages' as 'NAME @ git+URL', or by name
      if it has no wheel, and run site.yml. Or take the wheel or the release that was made for this $framework.
      Solving versions does not help, since few such packages declare the release that they were built for.
    elsewhere: >-
      Install the wheel that was made for your release, or build the package again with
      'pip install --force-reinstall --no-deps --no-cache-dir --no-build-isolation --no-binary NAME NAME'.
    tensorflow:
      fix: >-
        Pin the release of the package that was made for this TensorFlow under the stack's 'packages', and run
        site.yml. For tensorflow-text, that is the same series. List code of your own as 'NAME @ ./FOLDER', and gpulab
        builds it against the stack.
    pytorch:
      fix: >-
        Build the package against this torch: list it under the stack's 'packages' as 'NAME @ git+URL', or by name if
        it has no wheel, and run site.yml. Or name a wheel that was made for this torch under 'wheels'. Solving
        versions does not help, since most such packages declare only "torch".
    says: |
      undefined symbol: _Z{N|NK|TIN|TVN}{10tensorflow|3tsl|6tflite|4absl|3xla|5torch|3c10|2at|6caffe2}
      Detected that PyTorch and <module> were compiled with different CUDA versions
      libtorch_cuda_{cu|cpp}.so: cannot open shared object file
  symbol-missing:
    cause: package-conflict
    level: likely
    follows: [package-conflict, nvcc-version-mismatch, cudnn-version-mismatch, cuda-library-missing]
    message: A compiled package was built against another version of a library than the one that is loaded.
    fix: >-
      List the package under the stack's 'packages' and run site.yml, so that it is solved or built with the rest.
      Unset LD_LIBRARY_PATH, and run gpulab-doctor on the host to find a library that is loaded in place of the stack's.
    says: |
      .so<module>: undefined symbol:
  runtime-of-other-cuda:
    cause: nvcc-version-mismatch
    level: fatal
    message: A compiled package was built with the nvcc of one CUDA, and is loaded with the runtime of another.
    says: |
      undefined symbol: __cuda{PushCallConfiguration|PopCallConfiguration|RegisterFatBinaryEnd}
  extension-does-not-load:
    <<: *built_for_other
    level: likely
    follows: [msvc-runtime-missing, cuda-library-missing]
    message: An extension does not load. Mostly it was built for another release of $framework, or for another CUDA.
    says: |
      DLL load failed while importing <module>_{cuda|ext|C}:
      xFormers can't load C++/CUDA extensions
  built-for-later-system:
    cause: package-conflict
    level: fatal
    message: A compiled package was built on a later Linux than this one, and needs its C library.
    fix: >-
      Take the ready wheel out of 'wheels', and list the package's source under the stack's 'packages'. What gpulab
      builds loads on every Ubuntu that it supports.
    elsewhere: Build the package on this machine, or install an earlier release of it.
    says: |
      version `GLIBC_<found>' not found
  no-system-package:
    cause: system-package-missing
    programs: 'ffmpeg|ffprobe|dot'
    says: |
      {libGL|libEGL|libglib-2.0|libgthread-2.0|libSM|libXext|libXrender|libxcb}.so.<found>: cannot open shared object
      sndfile library not found
      "dot" not found in path
      make sure the Graphviz executables are on your
      `pydot` failed to call GraphViz
      GraphViz's executables not found

  # Harmless
  no-ready-wheel:
    cause: harmless
    message: The package could not download a ready wheel, and is built from its source instead.
  build-notices:
    cause: harmless
    message: $framework remarks on the tools that build an extension, and goes on.
    says: |
      has a minor version mismatch with the version that was used to compile
      version bounds defined for CUDA version
      Falling back to using the slow distutils backend
