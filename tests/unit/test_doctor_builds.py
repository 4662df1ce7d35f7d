"""What is shown of a failed build."""

import textwrap

import pytest

from gpulab.doctor.builds import explain_failed_build

PROBE = "/usr/bin/ld: cannot find -laio: No such file or directory\ncollect2: error: ld returned 1 exit status\n"
TRACEBACK = 'Traceback (most recent call last):\n  File "setup.py", line 3, in <module>\n    main()\n'
CHAINED = "\nThe above exception was the direct cause of the following exception:\n\n"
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


def test_advice_is_about_the_error_and_not_about_the_missing_gpu():
    noise = f"UserWarning: Can't initialize NVML\n{TRACEBACK}"
    assert explain_failed_build(f"{noise}KeyError: 'VERSION'\n")[1] == ""
    assert "NumPy" in explain_failed_build(f"{noise}ImportError: numpy.core.multiarray failed to import\n")[1]
