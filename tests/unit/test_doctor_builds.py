"""What is said of a failed build."""

import io
import textwrap

import pytest

from gpulab.doctor.builds import explain_failed_build
from gpulab.doctor.diagnosis import diagnose

PROBE = "/usr/bin/ld: cannot find -laio: No such file or directory\ncollect2: error: ld returned 1 exit status\n"
TRACEBACK = 'Traceback (most recent call last):\n  File "setup.py", line 3, in <module>\n    main()\n'
CHAINED = "\nThe above exception was the direct cause of the following exception:\n\n"
NO_DOWNLOAD = (
    "Precompiled wheel not found. Building from source...\n"
    "urllib.error.URLError: <urlopen error [Errno -3] Temporary failure in name resolution>\n"
)
NO_KERNEL = "no kernel image is available for execution on the device\nCompile with `TORCH_USE_CUDA_DSA`\n"
GCC = "ops.cpp:2:3: error: 'foo' was not declared in this scope\n    2 |   foo();\n      |   ^~~"
NINJA = (
    "[1/2] c++ -Werror=format -c ops.cpp\nFAILED: ops.o\nc++ -Werror=format -c ops.cpp\n{}\n"
    f"ninja: build stopped: subcommand failed.\n{TRACEBACK}"
    f"subprocess.CalledProcessError: Command '['ninja', '-v']' returned non-zero exit status 1.\n{CHAINED}{TRACEBACK}"
    "RuntimeError: Error compiling objects for extension\n"
)


def through_pip(log):
    head = "  error: subprocess-exited-with-error\n\n  exit code: 1\n"
    return f"{head}{textwrap.indent(log, ' ' * 6)}      [end of output]\n\n  ERROR: Failed building wheel for ops\n"


@pytest.mark.parametrize("wrap", [str, through_pip, lambda log: log.replace("\n", "\x1b[0m\r\n")])
@pytest.mark.parametrize(
    ("log", "error"),
    [
        (PROBE + NINJA, GCC),
        (NINJA, 'ops.cu(7): error: identifier "foo" is undefined'),
        (NINJA, "nvcc fatal   : Unsupported gpu architecture 'compute_89'"),
        (NINJA, "ops.cpp(7): error C2065: 'foo': undeclared identifier"),
        (NINJA, "Killed"),
        (PROBE + "building 'ops' extension\n{}\nerror: command '/usr/bin/gcc' failed with exit code 1\n", GCC),
        ("{}\ncollect2: error: ld returned 1 exit status\n", "ops.cpp:(.text+0x5): undefined reference to `foo()'"),
        (PROBE + TRACEBACK + "{}\n", "ModuleNotFoundError: No module named 'torch'"),
        (TRACEBACK + "{}\n", "RuntimeError:\nThe message is on the next line."),
        (TRACEBACK + "{}\n" + CHAINED + TRACEBACK + "ValueError: no version\n", "KeyError: 'VERSION'"),
        ("{}\n\n-- Configuring incomplete, errors occurred!\n", "CMake Error at CMakeLists.txt:3 (message):\n  No."),
        (
            "CMake Error at Test.cmake:103 (message):\n  It fails with the following output:\n\n    {}\n",
            "nvcc fatal   : Unsupported gpu architecture 'compute_61'",
        ),
        ("running build\n{}\n", "error: package directory 'ops' does not exist"),
    ],
    ids=lambda value: value[-30:],
)
def test_the_first_real_error(log, error, wrap):
    assert explain_failed_build(wrap(log.format(error)))[0] == error


def test_a_log_with_no_error_gives_its_end():
    assert explain_failed_build("".join(f"step {step}\n" for step in range(9)))[0].split("\n")[::4] == [
        "step 4",
        "step 8",
    ]
    assert explain_failed_build("") == ("", "")


def test_the_error_is_short_and_safe_to_print():
    error, _ = explain_failed_build(f"ops.cpp:1:1: error: \x07\x9b{'T<' * 9000}\n" + "      | code\n" * 99)
    assert len(error) < 1000 and error.replace("\n", "").isprintable()


def test_a_line_of_any_length_is_read_quickly():
    assert explain_failed_build(f"{'command ' * 250_000}\n{GCC}")[0] == GCC


def test_advice_is_about_the_error_and_not_about_the_missing_gpu():
    noise = f"UserWarning: Can't initialize NVML\n{TRACEBACK}"
    assert explain_failed_build(f"{noise}KeyError: 'VERSION'\n")[1] == ""
    assert "NumPy" in explain_failed_build(f"{noise}ImportError: numpy.core.multiarray failed to import\n")[1]


@pytest.mark.parametrize(
    ("log", "said"),
    [
        (NO_DOWNLOAD + NINJA.format("Killed"), "MAX_JOBS"),
        (TRACEBACK + "ModuleNotFoundError: No module named 'Cython'", "Add the package that it imports"),
        ("error: <urlopen error [Errno -3] Temporary failure in name resolution>", "builds with no network"),
        (PROBE + NINJA.format("nvcc fatal   : Unsupported gpu architecture 'compute_120'"), "out of 'gpus'"),
        (
            "CMake Error at Id.cmake:9 (message):\n" + "  #$ _SPACE_=\n" * 20 + "  unsupported GNU version!",
            "newer than",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_advice_for_gpulabs_own_build(log, said):
    assert said in explain_failed_build(log)[1]


def test_what_a_build_only_tried_gives_no_advice():
    assert explain_failed_build(PROBE + NO_DOWNLOAD + NINJA.format(GCC)) == (GCC, "")


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (NINJA.format("Killed"), ["build-memory"]),
        ("Epoch 3/9\nKilled", []),
        (TRACEBACK + "ModuleNotFoundError: No module named 'torch'", ["build-tool-missing"]),
        ("File \"train.py\", line 1\nModuleNotFoundError: No module named 'torch'", []),
        ("URLError: <urlopen error [Errno -3] Temporary failure in name resolution>", []),
        (NO_DOWNLOAD + NINJA.format(GCC), []),
        (
            "Can't initialize NVML\nOSError: CUDA_HOME environment variable is not set",
            ["nvcc-missing", "driver-missing"],
        ),
        ("RuntimeError: unable to write to file </torch_1_2>: No space left on device (28)", ["shared-memory"]),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'make_data.py'", []),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'runs/gcc/labels.csv'", []),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'cmake'\nexit", ["build-tool-missing"]),
        ("cat: val_acc: No such file or directory", []),
        ("compiling\ngcc: not found", ["compiler-missing"]),
        ("ld: cannot find -lcuda\nrt failed", ["build-library-missing"]),
        ("ld: cannot find -lcudart\ncollect2: error: ld returned 1 exit status", ["nvcc-missing"]),
        ("RuntimeError:\nThe message is on the next line.", []),
        (f"{NO_KERNEL}with CUDA capability sm_61 is not compatible with the current PyTorch", ["gpu-too-old"]),
        (f"compute capability: 3.5\n{NO_KERNEL}", ["gpu-too-old"]),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_other_lines_decide(log, expected):
    found = diagnose(io.BytesIO(log.encode()))
    assert ([fault.cause for fault in found.faults], found.status) == (expected, "fault" if expected else "unknown")


def test_a_compilers_error_is_reported_beside_a_minor_fault():
    assert diagnose(io.BytesIO(f"{PROBE}{GCC}".encode())).unexplained[-1] == 3
