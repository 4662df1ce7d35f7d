from testlab.linux import SECURE_BOOT, Ubuntu, source
from testlab.scenario import Scenario

_NVIDIA_SOURCE = {
    "etc/apt/sources.list.d/cuda.list": "deb [trusted=yes] file:/srv/nvidia ./\n",
    "etc/apt/preferences.d/cuda-repository-pin-600": "Package: *\nPin: release l=NVIDIA CUDA\nPin-Priority: 600\n",
    # A repository that apt cannot authenticate, as after NVIDIA's change of key.
    "etc/apt/sources.list.d/old-key.list": "deb file:/srv/old-key ./\n",
    "srv/old-key/Packages": "",
}
_TWO_ENTRIES = {
    f"etc/apt/sources.list.d/{name}.list": f"deb [signed-by=/usr/share/keyrings/{name}.gpg] file:/srv/nvidia ./\n"
    for name in ("cuda-old", "cuda-keyring")
}
_SECURE = {SECURE_BOOT: b"\6\0\0\0\1"}
_OLD = {"gpulab_driver": "535"}
# These converge.
_READY = {
    "turing": {"release": "22.04"},
    "pascal-focal": {"gpus": ["1b81"], "release": "20.04", **_OLD},
    "kepler": {"gpus": ["102d"]},
    "blackwell": {"gpus": ["2b85", "128b"], "release": "26.04", "gpulab_ignore_gpus": ["GT 710"]},
    "secure": {"files": _SECURE | source("earlier")},
    "foreign-source": {"files": _NVIDIA_SOURCE},
    "shared": _OLD,
    "second": _OLD,
}
# These have no GPU until a test plugs one in.
_WAITING = {
    "unsigned": {"files": _SECURE, **_OLD},
    "runfile": {"files": {"usr/bin/nvidia-uninstall": ""}},
    "two-entries": {"files": _TWO_ENTRIES},
    "no-headers": {},
    "locked": {},
    "held-signed": {"files": _SECURE | source("earlier")},
    "held-dkms": {"files": source("earlier")},
    "no-build": {"files": {"var/lib/standin/no-build": "535.288.01"}, **_OLD},
}
_SETTINGS = _READY | {name: {"gpus": (), **settings} for name, settings in _WAITING.items()}
HOSTS = {
    name: Ubuntu(name, number, gpulab_stacks=[], **each) for number, (name, each) in enumerate(_SETTINGS.items(), 61)
}
SCENARIO = Scenario("driver", HOSTS.values(), "accept_licenses: [nvidia]\nstacks: {}\n")
