"""The hook's decisions, against a small model of TensorFlow. The scenarios try the real one."""

import copy
import importlib
import sys
from dataclasses import replace
from types import ModuleType, SimpleNamespace

import pytest

from gpulab.instack.frameworks.memory import Hook
from gpulab.plan.site import plan_site
from helpers import after, check_json, host, recipes, working

SESSION = """
class BaseSession:
    def __init__(self, target="", graph=None, config=None):
        self.config = config
"""
CONTEXT = """
from tensorflow.core.protobuf.config_pb2 import ConfigProto
class Context:
    _config, _virtual_device_map, _memory_growth_map = None, {}, None
    config = property(lambda self: ConfigProto())
_context = Context()
"""
EARLY_CONTEXT = """
class Context:
    _config = None
    def _initialize_handle_and_devices(self):
        self.started_with = self._config
"""
OLD_SESSION = SESSION + "made = []\nclass Session(BaseSession):\n    def close(self): made.append(self.config)\n"


class Options(SimpleNamespace):
    allow_growth, per_process_gpu_memory_fraction = False, 0

    def ListFields(self):
        return [name for name, value in vars(self).items() if value]


class ConfigProto:
    def __init__(self, **options):
        self.gpu_options = Options(**options)

    def CopyFrom(self, other):
        self.gpu_options = copy.deepcopy(other.gpu_options)

    def HasField(self, name):
        return bool(vars(self.gpu_options))


def memory(config):
    return config.gpu_options.allow_growth, config.gpu_options.per_process_gpu_memory_fraction


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write some of TensorFlow's modules, and import them under the hook."""

    def load(setting, modules, package="tensorflow"):
        for name, source in modules.items():
            path = tmp_path / package / "python" / f"{name}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(sys, "meta_path", [Hook(setting), *sys.meta_path])
        return [importlib.import_module(f"{package}.python.{name.replace('/', '.')}") for name in modules]

    protos = sys.modules["tensorflow.core.protobuf.config_pb2"] = ModuleType("config_pb2")
    protos.ConfigProto = ConfigProto
    monkeypatch.delenv("TF_FORCE_GPU_ALLOW_GROWTH", raising=False)
    yield load
    for name in [name for name in sys.modules if name.startswith("tensorflow")]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("setting", "own", "expected"),
    [
        ("growth", None, (True, 0)),
        ("growth", {}, (True, 0)),
        ("growth", {"visible_device_list": "1"}, (True, 0)),
        ("growth", {"allow_growth": False}, (False, 0)),
        ("growth", {"per_process_gpu_memory_fraction": 0.3}, (False, 0.3)),
        (0.8, None, (False, 0.8)),
        (0.8, {"allow_growth": True}, (True, 0.8)),
        (0.8, {"per_process_gpu_memory_fraction": 0.3}, (False, 0.3)),
        (0.8, {"experimental": SimpleNamespace(virtual_devices=[1024])}, (False, 0)),
    ],
)
def test_a_session_gets_what_its_user_left_open(load, setting, own, expected):
    (session,) = load(setting, {"client/session": SESSION})
    config = None if own is None else ConfigProto(**own)
    assert memory(session.BaseSession(config=config).config) == expected
    assert config is None or vars(config.gpu_options) == own


def test_tensorflow_1_15_keeps_its_code_in_another_package(load):
    (session,) = load(0.5, {"client/session": SESSION}, "tensorflow_core")
    assert memory(session.BaseSession().config) == (False, 0.5)


def test_a_config_of_the_wrong_type_is_left_for_tensorflow_to_refuse(load):
    (session,) = load("growth", {"client/session": SESSION})
    assert session.BaseSession("", None, "wrong").config == "wrong"


@pytest.mark.parametrize(
    ("setting", "chosen", "expected"),
    [
        ("growth", {"_memory_growth_map": {"gpu": None}}, (True, 0)),
        ("growth", {"_memory_growth_map": {"gpu": False}}, (False, 0)),
        ("growth", {"_config": ConfigProto(allow_growth=False)}, (False, 0)),
        ("growth", {"_virtual_device_map": {"gpu": [1024]}}, (False, 0)),
        (0.8, {"_virtual_device_map": {"gpu": [1024]}}, (False, 0)),
        (0.8, {}, (False, 0.8)),
    ],
)
def test_choices_made_with_tf_config_win_in_eager_execution_and_in_sessions(load, setting, chosen, expected):
    context, session = load(setting, {"eager/context": CONTEXT, "client/session": SESSION})
    vars(context._context).update(chosen)
    assert memory(context._context.config) == expected
    assert memory(session.BaseSession(config=ConfigProto()).config) == expected


def test_the_variable_wins_even_when_it_is_set_after_the_import(load, monkeypatch):
    (context,) = load("growth", {"eager/context": CONTEXT})
    monkeypatch.setenv("TF_FORCE_GPU_ALLOW_GROWTH", "false")
    assert memory(context._context.config) == (False, 0)


def test_eager_execution_before_1_14(load):
    (module,) = load(0.8, {"eager/context": EARLY_CONTEXT})
    context = module.Context()
    context._initialize_handle_and_devices()
    assert memory(context.started_with) == (False, 0.8)


def test_listing_the_devices_starts_them_with_the_setting(load):
    (devices,) = load(0.8, {"client/device_lib": "def list_local_devices(session_config=None): return session_config"})
    assert memory(devices.list_local_devices()) == (False, 0.8)


def test_an_old_device_list_takes_no_options_so_a_session_goes_first(load):
    listing = "def list_local_devices(): return ['gpu']"
    session, _, devices = load(
        "growth", {"client/session": OLD_SESSION, "framework/ops": "Graph = object", "client/device_lib": listing}
    )
    assert session.made == []
    assert devices.list_local_devices() == ["gpu"]
    assert list(map(memory, session.made)) == [(True, 0)]


def test_a_server(load):
    (servers,) = load(0.8, {"training/server_lib": "def _make_server_def(server): return server"})
    server = servers._make_server_def(SimpleNamespace(default_session_config=ConfigProto()))
    assert memory(server.default_session_config) == (False, 0.8)


def test_changed_internals_give_one_warning_and_the_import_goes_on(load, capsys):
    session, _ = load("growth", {"client/session": "fine = True", "eager/context": ""})
    assert session.fine
    assert capsys.readouterr().err.count("gpu_memory may not be applied") == 1


def test_tensorflows_own_import_error_is_not_hidden(load):
    with pytest.raises(ImportError, match="its own"):
        load("growth", {"client/session": "raise ImportError('its own')"})


def test_a_new_setting_builds_a_new_environment_and_ends_a_rollbacks_hold():
    text = 'accept_licenses: [nvidia]\nstacks: {current: {tensorflow: "2.22", gpu_memory: %s}}'
    first = host(versions=text % "growth", **working("580.142"))
    first = after(first, plan_site(first))
    plan = plan_site(replace(first, file=host(versions=text % "0.5").file))
    (step,) = recipes(plan, "env")
    assert any("GPU_MEMORY = 0.5\n" in content for content in step["files"].values())
    assert plan.switches[0]["record"]["stack"]["wanted"] != first.active("current")["wanted"]
    assert recipes(plan, "cuda") == []


def test_the_key_draws_no_warning(tmp_path):
    assert "gpu_memory" not in str(check_json(tmp_path, "stacks: {a: {tensorflow: '2.22', gpu_memory: 0.5}}"))
