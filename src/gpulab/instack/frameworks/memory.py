"""Applies a stack's gpu_memory. The start-up hook imports this file when the framework is imported, and not before."""

import functools
import os
import sys
from importlib.machinery import PathFinder

MYPY = False
if MYPY:
    from typing import Any, Callable


class _Finder:
    """An import finder that adapts some of a framework's modules as each is loaded."""

    def __init__(self, setting: "Any") -> None:
        self.setting = setting  # "growth" or a fraction.
        self.warned = False
        self.by_module = {}  # type: Any

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in self.by_module:
            return None
        return self._safely(self._adapting_spec, name, path, self.by_module[name])

    def _adapting_spec(self, name: str, path: "Any", adapt: "Callable[[Any], None]") -> "Any":
        spec = PathFinder.find_spec(name, path)  # type: Any
        if spec is None:
            return None
        load = spec.loader.exec_module

        def exec_module(module: "Any") -> None:
            del spec.loader.exec_module
            load(module)
            self._safely(adapt, module)

        spec.loader.exec_module = exec_module
        return spec

    def _safely(self, action: "Callable[..., Any]", *arguments: "Any") -> "Any":
        """These are the framework's internals. If they have changed, the user's program runs without the setting."""
        try:
            return action(*arguments)
        except Exception as error:
            if not self.warned and sys.stderr:
                sys.stderr.write("gpulab: gpu_memory may not be applied: %s: %s\n" % (type(error).__name__, error))
            self.warned = True
            return None


class Hook(_Finder):
    """TensorFlow fixes a GPU's allocator from the first ConfigProto that starts the GPU.

    So the setting goes into a copy of each ConfigProto at the moment of its use: by then the user's own choices are
    known, and nothing has started earlier.
    """

    def __init__(self, setting: "Any") -> None:
        super().__init__(setting)
        self.context_module = None  # type: Any
        self.adapters = {
            "python.client.session": self._adapt_sessions,
            "python.client.device_lib": self._adapt_device_list,
            "python.eager.context": self._adapt_context,
            "python.training.server_lib": self._adapt_servers,
        }
        # TensorFlow 1.15 to 2.1 keep their code in tensorflow_core.
        for package in ("tensorflow.", "tensorflow_core."):
            self.by_module.update((package + name, adapt) for name, adapt in self.adapters.items())

    def filled(self, config: "Any") -> "Any":
        """A copy with the setting in it, or `config` itself where the user has chosen."""
        copy = self._safely(self._filled, config)
        return config if copy is None else copy

    def _filled(self, config: "Any") -> "Any":
        from tensorflow.core.protobuf.config_pb2 import ConfigProto

        copy = ConfigProto()
        if isinstance(config, ConfigProto):
            copy.CopyFrom(config)
        elif config is not None:
            return None  # TensorFlow has its own message for that.
        options, context = copy.gpu_options, getattr(self.context_module, "_context", None)
        divided = getattr(getattr(options, "experimental", None), "virtual_devices", None)
        if options.per_process_gpu_memory_fraction or divided or getattr(context, "_virtual_device_map", None):
            return None
        if self.setting != "growth":
            options.per_process_gpu_memory_fraction = self.setting
            return copy
        refused = (
            os.environ.get("TF_FORCE_GPU_ALLOW_GROWTH") == "false"
            or False in (getattr(context, "_memory_growth_map", None) or {}).values()
            or _refuses_growth(config)
            or _refuses_growth(getattr(context, "_config", None))
        )
        if refused:
            return None
        options.allow_growth = True
        return copy

    def _adapt_sessions(self, module: "Any") -> None:
        original = module.BaseSession.__init__
        # From 1.14 on, a session that is given no ConfigProto takes the context's.
        asks_context = hasattr(getattr(getattr(module, "context", None), "Context", None), "config")

        @functools.wraps(original)
        def start(session: "Any", target: "Any" = "", graph: "Any" = None, config: "Any" = None) -> None:
            original(session, target, graph, None if config is None and asks_context else self.filled(config))

        module.BaseSession.__init__ = start

    def _adapt_context(self, module: "Any") -> None:
        kind = module.Context
        # tensorflow_core's copy of the module, where there is one, is not the one that is used.
        if self.context_module is None or module.__name__.startswith("tensorflow."):
            self.context_module = module
        if hasattr(kind, "config"):
            read = kind.config.fget
            kind.config = kind.config.getter(lambda context: self.filled(read(context)))
        elif hasattr(kind, "_initialize_handle_and_devices"):  # Eager execution before 1.14.
            original = kind._initialize_handle_and_devices

            def start(context: "Any") -> None:
                context._config = self.filled(getattr(context, "_config", None))
                original(context)

            kind._initialize_handle_and_devices = start

    def _adapt_device_list(self, module: "Any") -> None:
        """Listing the devices this way starts them. tf.test.is_gpu_available() does it too."""
        original = module.list_local_devices

        @functools.wraps(original)
        def with_config(session_config: "Any" = None) -> "Any":
            return original(self.filled(session_config))

        @functools.wraps(original)
        def after_a_session() -> "Any":
            from tensorflow.python.client.session import Session
            from tensorflow.python.framework.ops import Graph

            Session(graph=Graph()).close()
            return original()

        module.list_local_devices = with_config if original.__code__.co_argcount else after_a_session

    def _adapt_servers(self, module: "Any") -> None:
        original = module._make_server_def

        @functools.wraps(original)
        def make(*arguments: "Any", **options: "Any") -> "Any":
            server = original(*arguments, **options)
            server.default_session_config.CopyFrom(self.filled(server.default_session_config))
            return server

        module._make_server_def = make


def _refuses_growth(config: "Any") -> bool:
    """A ConfigProto does not store `allow_growth = False`. Its only trace is a gpu_options that is there and empty."""
    return config is not None and config.HasField("gpu_options") and not config.gpu_options.ListFields()


class _PyTorchHook(_Finder):
    """PyTorch grows by itself. A fraction is set as CUDA starts, so the user's own call comes later and wins."""

    def __init__(self, setting: "Any") -> None:
        super().__init__(setting)
        self.by_module["torch.cuda"] = self._adapt

    def _adapt(self, cuda: "Any") -> None:
        if hasattr(cuda, "_device_count_nvml") and not hasattr(cuda, "_raw_device_uuid_nvml"):
            # 1.13 counts no GPU that is named by its UUID. Given -1, it asks CUDA.
            count = cuda._device_count_nvml
            cuda._device_count_nvml = lambda: -1 if _named_by_uuid() else count()
        if self.setting != "growth":
            cuda._lazy_call(lambda: self._safely(self._limit, cuda))

    def _limit(self, cuda: "Any") -> None:
        """Older releases select each card to set its limit, and fail on one that is full."""
        options = os.environ.get("PYTORCH_CUDA_ALLOC_CONF", "") + os.environ.get("PYTORCH_ALLOC_CONF", "")
        if "per_process_memory_fraction" in options:
            return
        current = cuda.current_device()
        for device in range(cuda.device_count()):
            self._safely(cuda.set_per_process_memory_fraction, float(self.setting), device)
        if cuda.current_device() != current:
            # With CUDA 12, set_device() starts the card, which fails if that is the full one.
            getattr(cuda, "_maybe_exchange_device", cuda.set_device)(current)


def _named_by_uuid() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES", "").startswith(("GPU-", "MIG-"))


class _JaxHook(_Finder):
    """JAX turns its variables into the options of its CUDA plugin. The setting fills in what the user left out."""

    def __init__(self, setting: "Any") -> None:
        super().__init__(setting)
        self.by_module["jaxlib.xla_client"] = self._adapt_options

    def _adapt_options(self, module: "Any") -> None:
        original = module.generate_pjrt_gpu_plugin_options
        ours = {"preallocate": False} if self.setting == "growth" else {"memory_fraction": float(self.setting)}

        @functools.wraps(original)
        def generate(*arguments: "Any", **named: "Any") -> "Any":
            options = original(*arguments, **named)
            if "memory_fraction" in options:
                return options
            if "memory_fraction" in ours:
                options.pop("memory_fraction_policy", None)  # JAX 0.12 sends this only where no fraction is given.
            return dict(ours, **options)

        module.generate_pjrt_gpu_plugin_options = generate


HOOKS = {"tensorflow": Hook, "pytorch": _PyTorchHook, "jax": _JaxHook}
