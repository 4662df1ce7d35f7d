"""What the doctor concludes."""

import io
import json
import re
import string

import pytest
import yaml
from click.testing import CliRunner

from gpulab import cli
from gpulab.base.errors import GpulabError
from gpulab.doctor import wanted
from gpulab.doctor.diagnosis import diagnose, faults_in
from gpulab.doctor.rules import default_rules
from gpulab.plan.site import plan_site
from helpers import CATALOG, DATA, K80, PROJECT, RTX_5090, gpulab, host

FILES = ("logs.yml", "logs-2.yml", "logs-builds.yml")
CASES = [case for name in FILES for case in yaml.safe_load((DATA / name).read_text(encoding="utf-8"))]
RULES = default_rules()
PAGE = (PROJECT / "docs/troubleshooting.md").read_text()
GPU = "Created device /job:localhost/replica:0/task:0/device:GPU:0 with 9 MB memory, compute capability: {}\n"
NO_CUDNN = "Could not load dynamic library 'libcudnn.so.8'; dlerror: libcudnn.so.8: cannot open shared object file\n"
NO_CUDART = "Could not load dynamic library 'cudart64_110.dll'; dlerror: cudart64_110.dll not found\n"
NO_PLUGIN = "An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed.\n"
NO_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 20.00 MiB\n"
NAMES = {"tensorflow": "TensorFlow|tensorflow|TF_FORCE", "pytorch": "[Tt]orch", "jax": "JAX|jax|XLA_PYTHON"}


def read(text):
    return diagnose(io.BytesIO(text.encode()))


def causes(text):
    return [finding.cause for finding in read(text).faults]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_public_report(case, tmp_path):
    (tmp_path / "log").write_text(case["log"])
    result = gpulab("doctor", tmp_path / "log", "--json")
    first = json.loads(result.stdout)["findings"][0]
    assert (first["cause"], result.exit_code) == (case["cause"], case["cause"] != "harmless")
    assert first["framework"] == case.get("framework", first["framework"])
    assert first["lines"] and first["message"] and first["fix"]
    assert [words for words in case.get("advice", ()) if words not in f"{first['message']} {first['fix']}"] == []
    assert case["cause"] in gpulab("doctor", tmp_path / "log").stdout.lower()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Couldn't open CUDA library libcudnn.so.5. LD_LIBRARY_PATH: /usr/local/cuda/lib64", "cudnn-missing"),
        ("Could not dlopen library 'libcufft.so.10.0'; dlerror: libcufft.so.10.0", "cuda-library-missing"),
        ("Could not load library libcublasLt.so.12. Error: libcublasLt.so.12", "cuda-library-missing"),
        ("libcudnn_cnn_infer.so.8. Error: libz.so: cannot open shared object file", "zlib-missing"),
        ("The code execution cannot proceed because VCRUNTIME140_1.dll was not found.", "msvc-runtime-missing"),
        ("Couldn't open CUDA library cupti64_80.dll", "cupti-missing"),
        ("modprobe: FATAL: Module nvidia not found in directory /lib/modules/6.8.0", "driver-missing"),
        ("Command 'nvidia-smi' not found, but can be installed with:", "driver-missing"),
        ("modprobe: ERROR: could not insert 'nvidia_375': Required key not available", "secure-boot"),
        ("Lockdown: modprobe: unsigned module loading is restricted; see man kernel_lockdown.7", "secure-boot"),
        ("failed call to cuInit: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "driver-library-mismatch"),
        ("ptxas fatal   : Value 'sm_30' is not defined for option 'gpu-name'", "gpu-too-old"),
        ("ptxas fatal   : Value 'sm_120' is not defined for option 'gpu-name'", "gpu-too-new"),
        ("Couldn't find a suitable version of ptxas. The following locations were considered", "ptxas-missing"),
        ("Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.20GiB (rounded to 1)", "gpu-memory"),
        ("Process finished with exit code 132 (interrupted by signal 4: SIGILL)", "no-avx"),
        ("AttributeError: module 'numpy' has no attribute 'object'.", "package-conflict"),
        ("AttributeError: module 'tensorflow' has no attribute 'get_default_graph'", "package-conflict"),
        ("tensorflow 2.10.0 requires protobuf<3.20,>=3.9.2, but you have protobuf 4.21.1", "package-conflict"),
        ("Built with CUDA: False", "cpu-only-build"),
        ("nvidia: module verification failed: signature and/or required key missing - tainting kernel", "harmless"),
        ("Could not load dynamic library 'nvinfer.dll'; dlerror: nvinfer.dll not found", "harmless"),
    ],
)
def test_another_wording(line, cause):
    assert [finding.cause for finding in read(line).findings] == [cause]


@pytest.mark.parametrize("rule", RULES.by_name.values(), ids=lambda rule: rule.name)
def test_a_rule_is_well_formed(rule):
    assert set(rule.follows) <= set(RULES.causes)
    assert {*rule.instead, *(clue for clues in rule.instead.values() for clue in clues)} <= set(RULES.by_name)
    assert not rule.needs or rule.needs in RULES.by_name
    assert not rule.cause or (rule.message and rule.fix and (rule.elsewhere or rule.cause == "harmless"))
    fields = {name for _, name, _, _ in string.Formatter().parse(rule.detail) if name}
    for phrase in rule.phrases:
        assert len(phrase.needle) >= 5, phrase.pattern
        assert not phrase.pattern.groupindex or fields <= set(phrase.pattern.groupindex)


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (NO_CUDNN + "Cannot dlopen some GPU libraries.", ["cudnn-missing"]),
        (NO_CUDART + "Could not load dynamic library 'nvcuda.dll'", ["driver-missing", "cuda-library-missing"]),
        (
            NO_CUDART + "ImportError: numpy.core.multiarray failed to import",
            ["package-conflict", "cuda-library-missing"],
        ),
        (NO_CUDART + "Illegal instruction (core dumped)", ["no-avx", "cuda-library-missing"]),
        (NO_CUDART + "ImportError: cannot import name 'dtensor'", ["package-conflict", "cuda-library-missing"]),
        ("driver version is insufficient for CUDA runtime version\nnvidia-smi: command not found", ["driver-missing"]),
        ("Failed to get convolution algorithm.\n" + NO_CUDNN, ["cudnn-missing"]),
        ("UNIMPLEMENTED: DNN library is not found.\nCUDNN_STATUS_ALLOC_FAILED", ["gpu-memory"]),
        ("Could not find 'cupti64_101.dll'\nOOM when allocating tensor", ["gpu-memory", "cupti-missing"]),
        ("Could not find cuda drivers on your machine\nfailed call to cuInit: UNKNOWN ERROR (303)", ["driver-missing"]),
        ("Could not find cuda drivers on your machine\n" + GPU.format(8.6), []),
        ("Could not load dynamic library 'libcupti.so.11.1'\nSuccessfully opened dynamic library libcupti.so", []),
        (GPU.format(8.6) + "Status: device kernel image is invalid", ["gpu-too-new"]),
        (GPU.format(5.0) + "CUDA_ERROR_NO_BINARY_FOR_GPU", ["gpu-too-old"]),
        (GPU.format(6.1) + "failed to run cuBLAS routine: CUBLAS_STATUS_EXECUTION_FAILED", ["gpu-memory"]),
        ("not built with CUDA kernel binaries compatible with compute capability 5.0.", ["gpu-too-old"]),
        ("could not create cudnn handle\npossibly insufficient driver version: 384.81.0", ["driver-too-old"]),
        ("Could not create cudnn handle\nPossibly insufficient driver version: 535.54.3", ["gpu-memory"]),
        (
            "DLL load failed: The specified module could not be found.\nNo module named '_pywrap_tensorflow'",
            ["cuda-library-missing"],
        ),
        (
            "Could not load dynamic library 'libnvinfer.so.6'; dlerror: libnvrtc.so: cannot open shared object file",
            [],
        ),
        ("gpulab: cannot load /opt/gpulab/builds/cuda-1/lib64/libcudnn.so.9*: it is missing.", ["cudnn-missing"]),
        ("failed call to cuInit: CUDA_ERROR_SYSTEM_NOT_READY\nNum GPUs Available: 0", ["fabric-manager"]),
        ("failed call to cuInit: CUDA_ERROR_UNKNOWN\n/proc/driver/nvidia/version does not exist", ["driver-missing"]),
        ("Unable to load cuSPARSE. Is it installed?\n" + NO_PLUGIN + "[CpuDevice(id=0)]", ["cuda-library-missing"]),
        (f"W tensorflow/dso_loader.cc:64] {NO_CUDART}{NO_MEMORY}", ["gpu-memory", "cuda-library-missing"]),
        ("RuntimeWarning: numpy.dtype size changed, may indicate binary incompatibility", []),
        ("Successfully opened dynamic library libcudnn.so.8\nweights.h5 not found", []),
    ],
)
def test_other_lines_decide(log, expected):
    assert causes(log) == expected


@pytest.mark.parametrize(
    "line",
    [
        "ValueError: Shapes (32, 10) and (32, 1) are incompatible",
        "ImportError: libtorch_cuda.so: cannot open shared object file: No such file or directory",
        "ImportError: DLL load failed while importing cv2: The specified module could not be found.",
        "E cuda_event.cc:29] CUDA_ERROR_ILLEGAL_INSTRUCTION: an illegal instruction was encountered",
        "ResourceExhaustedError: OOM when allocating tensor with shape[9] on /device:CPU:0 by allocator cpu",
        "modprobe: ERROR: could not insert 'vboxdrv': Key was rejected by service",
        "ValueError: Unrecognized keyword arguments passed to Dense: {'activaton': 'relu'}",
        "AttributeError: module 'tensorflow.keras.layers' has no attribute 'Conv2d'",
        "Segmentation fault",
        "Killed",
    ],
)
def test_it_says_when_it_does_not_know(line):
    result = CliRunner().invoke(cli.main, ["doctor", "-"], input=f"TF-TRT Warning\n{line}\nTF-TRT Warning\n")
    assert result.exit_code == 1
    assert result.stdout.startswith("The doctor does not know the cause: no rule explains the error on line 2.")


@pytest.mark.parametrize(
    "line",
    [
        "Traceback (most recent call last):",
        "AssertionError",
        "MemoryError",
        "torch.distributed.DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:1970, unhandled system error",
        "E0312 10:00:00.123456 140 torch/distributed/elastic/multiprocessing/api.py:826] worker 0 is gone",
        "[E312 10:00:00.1 ProcessGroupNCCL.cpp:563] Watchdog caught collective operation timeout",
        "2025-01-01 10:00:00,123 - train - ERROR - the data set is empty",
        "slurmstepd: error: *** JOB 12 ON gpu-01 CANCELLED DUE TO TIME LIMIT ***",
        "Fatal Python error: Aborted",
        "Bus error",
        "Process finished with exit code -1073741819 (0xC0000005)",
        "train.sh: line 3: 4242 Killed python train.py",
        "E: Unable to locate package cuda",
        "Unable to determine the device handle for GPU 0000:01:00.0: Unknown",
        "No GPU detected",
        "WARNING: falling back to CPU",
        "Using device: cpu",
        "Using cpu device",
        "CUDA not available",
        "[]",
        "Num GPUs Available:  0",
        "GPU available: False, used: False",
        "RuntimeError: tf.foo is deprecated and will be removed in a future version",
        "TF-TRT Warning" + " step 1\r" * 100 + "E0000 00:00:1.5 12 cuda_event.cc:29] something new",
        GPU.format(8.6) + "RuntimeError: CUDA error: no CUDA-capable device is detected",
    ],
    ids=lambda line: line[-40:],
)
def test_an_error_or_a_fall_back_is_never_clean(line):
    found = read(f"oneDNN custom operations are on\nEpoch 1/2\n{line}\nEpoch 2/2\n")
    assert found.status != "clean"
    assert {*found.unexplained, *(number for fault in found.faults for number in fault.lines)} == {3 + line.count("\n")}


def test_a_traceback_adds_no_unexplained_line_to_its_explained_exception():
    assert read(f"Traceback (most recent call last):\n{NO_MEMORY}exit code 1").unexplained == []


@pytest.mark.parametrize("framework", NAMES)
def test_advice_names_no_other_framework(framework):
    others = "|".join(pattern for name, pattern in NAMES.items() if name != framework)
    for rule in (rule.about(framework) for rule in RULES.by_name.values()):
        said = f"{rule.message} {rule.fix} {rule.elsewhere} {rule.in_build}"
        assert not re.search(rf"{others}|\$|[Tt]he framework", said), rule.name


@pytest.mark.parametrize(
    ("before", "framework", "said"),
    [
        ("", None, "'tensorflow:', 'pytorch:' or 'jax:'"),
        ("F tensorflow/core/kernels/random_op_gpu.h:232] ", "tensorflow", "'tensorflow:'"),
        ('File "C:\\envs\\tensorflow\\site-packages\\torch\\nn\\conv.py", line 4\n', "pytorch", "'pytorch:'"),
        ("import tensorflow\nRuntimeError: CUDA error: ", "pytorch", "'pytorch:'"),
        ("import torch\n" + "step 1\n" * 50_000, "pytorch", "'pytorch:'"),
        ("E external/org_tensorflow/tensorflow/compiler/xla/pjrt/client.cc:2] ", "jax", "'jax:'"),
        ("jaxlib.xla_extension.XlaRuntimeError: ", "jax", "'jax:'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_it_speaks_of_the_framework_in_the_log(before, framework, said):
    (finding,) = read(f"{before}no kernel image is available for execution on the device").findings
    assert (finding.framework, said in finding.fix) == (framework, True)


def test_a_caller_may_know_the_framework():
    assert "1.5" not in faults_in("Python ended with status -4", "jax")[0].fix
    assert 'tensorflow: "1.5"' in faults_in("Python ended with status -4", "tensorflow")[0].fix


def test_pytorch_gets_no_table_of_tensorflows_cudas():
    (finding,) = read(f"import torch\n{NO_CUDNN}").findings
    assert finding.message == "PyTorch cannot load cuDNN. It wanted libcudnn.so.8, which is cuDNN 8."


def test_ml_dtypes_is_not_taken_for_numpy():
    (finding,) = read(next(case["log"] for case in CASES if case["id"] == "ml-dtypes-attribute")).findings
    assert "ml_dtypes" in finding.message and "numpy" not in str(finding.as_json()).lower()


def test_symptoms_are_listed_under_their_cause():
    (finding,) = read(next(case["log"] for case in CASES if case["id"] == "module-key-rejected")).as_json()["findings"]
    assert (finding["lines"], finding["symptom_lines"], finding["certain"]) == ([2], [1], True)


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("cudart64_100.dll", "of CUDA 10.0. The right CUDA is 10.0 for TensorFlow 1.13 to 2.0."),
        ("cublas64_80.dll", "8.0 for TensorFlow 1.0 to 1.4."),
        ("libcublas.so.9.0", "9.0 for TensorFlow 1.5 to 1.12."),
        ("libcublas.so.10", "of CUDA 10.1 to 10.2."),
        ("cudart64_110.dll", "11.0 for TensorFlow 2.4 and 11.2 for TensorFlow 2.5 to 2.10."),
        ("libcusolver.so.10", "of CUDA 10.1 to 11.0."),
        ("libcufft.so.11", "of CUDA 12.0 to"),
        ("nvrtc64_112_0.dll", "of CUDA 11.2 to"),
        ("cudnn64_5.dll", "cuDNN 5. The right cuDNN is 5.1 for TensorFlow 1.0 to 1.2."),
        ("libcudnn_ops_infer.so.8", "which is cuDNN 8."),
        ("libcudnn_cnn.so.9.1.0", "which is cuDNN 9."),
        ("libcudart.so.7.5", "It wanted libcudart.so.7.5."),
        ("libcublasLt.so.11", "It wanted libcublasLt.so.11, of CUDA 11.0"),
    ],
)
def test_a_name_tells_what_was_wanted(file, said):
    assert said in read(f"Could not load dynamic library '{file}'").findings[0].message


def test_several_names_narrow_it_down():
    said = wanted.describe({"cudart": "libcudart.so.11.0", "cusolver": "libcusolver.so.10"}, CATALOG)
    assert said.endswith("of CUDA 11.0. The right CUDA is 11.0 for TensorFlow 2.4.")


@pytest.mark.parametrize(
    ("memory", "said"),
    [
        ("Total memory: 8.00GiB\nFree memory: 6.64GiB", "gpu_memory: 0.8 fits"),
        ("totalMemory: 2.00GiB freeMemory: 1024.00MiB", "gpu_memory: 0.5 fits"),
        ("totalMemory: 8.00GiB freeMemory: 90.00MiB", "another program holds"),
        ("totalMemory: 0B freeMemory: 0B", "another program holds"),
    ],
)
def test_free_memory_gives_a_fraction(memory, said):
    assert said in read(f"{memory}\nCUBLAS_STATUS_ALLOC_FAILED").findings[0].fix


@pytest.mark.parametrize("name", ["absent", ".", "packed"])
def test_unreadable_input(name, tmp_path):
    (tmp_path / "packed").write_bytes(bytes(range(256)) * 9)
    result = gpulab("doctor", tmp_path / name, "--json")
    assert (result.exit_code, json.loads(result.stdout)["status"]) == (2, "unreadable")
    assert result.stderr.count("\n") == 1


def test_an_empty_log_is_called_empty():
    result = CliRunner().invoke(cli.main, ["doctor"], input="\n")
    assert (result.exit_code, result.stdout[:17]) == (0, "The log is empty.")


def rows(heading):
    section = PAGE.partition(f"## {heading}")[2].partition("\n## ")[0]
    return [line.split(" | ") for line in section.splitlines() if line.startswith("| `")]


def test_the_manuals_messages_give_its_causes():
    table = rows("Errors and their causes")
    assert sorted(cause for _, cause, _ in table) == sorted(RULES.causes)
    for messages, cause, _ in table:
        assert {read(each).findings[0].cause for each in re.findall("`(.*?)`", messages)} == {cause}


def test_site_yml_says_what_the_manual_quotes():
    quoted = [row[0].strip("| `") for row in rows("When site.yml stops")]
    refused = []
    for options in (
        {"versions": 'stacks: {current: {tensorflow: "2.22"}}'},
        {"pci_gpus": [], "smi_status": None},
        {"privileged": False},
        {"free_bytes": 10**9},
        {"pci_gpus": [K80, RTX_5090], "settings": {"stacks": ()}},
        {"runfile_driver": True},
    ):
        with pytest.raises(GpulabError) as refusal:
            plan_site(host(**options))
        refused.append(str(refusal.value))
    assert [message for message in refused if not any(each in message for each in quoted)] == []
