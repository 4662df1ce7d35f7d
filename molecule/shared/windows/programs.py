"""Stand-ins for NVIDIA's Windows programs, and for a boot. They run inside Wine.

Tests steer them through files in C:\\standin: `exit-code` fails the next installer, and `hold` keeps it running.
"""

import json
import os
import shutil
import sys
import time
import winreg
from datetime import UTC, datetime
from pathlib import Path

STATE = Path(r"C:\standin")
PAYLOAD = Path(r"Z:\opt\payload")
ENVIRONMENT = r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
NO_MATCHING_GPU = -436207360


def read(name):
    return (STATE / name).read_text().strip() if (STATE / name).exists() else ""


def gpus():
    devices = json.loads(read("cim.json"))["Win32_PnPEntity"]
    return [each["PNPDeviceID"].partition("DEV_")[2][:4] for each in devices if "PCI\\CC_0300" in each["CompatibleID"]]


def begin_installer(title, arguments, switches):
    """Log the call, and return the arguments that are not documented switches."""
    with (STATE / "installers.log").open("a") as calls:
        print(title, *arguments, file=calls)
    folder = next((each[len("-log:") :] for each in arguments if each.startswith("-log:")), STATE)
    log = Path(folder, "LOG.setup.exe.log")
    log.write_text(f"INFO: {title} started\n")
    while (STATE / "hold").exists():
        time.sleep(0.3)
    if "-s" not in arguments:
        sys.exit("A window would have opened.")
    if code := read("exit-code"):
        log.write_text(f"INFO: {title} started\nERROR: the stand-in was told to fail\n")
        sys.exit(int(code))
    return [each for each in arguments if each not in switches and not each.startswith(("-log:", "-loglevel:"))]


def cuda_installer(series, *arguments):
    names = begin_installer(f"cuda {series}", arguments, {"-s", "-n"})
    known = {f"{folder.name}_{series}": folder for folder in (PAYLOAD / f"cuda-{series}").iterdir()}
    # With no names the real one installs everything, its own driver included.
    if not names or set(names) - set(known):
        sys.exit(f"Unknown or missing sub-packages: {sorted(set(names) - set(known))}")
    toolkit = Path(os.environ["PROGRAMFILES"], "NVIDIA GPU Computing Toolkit", "CUDA", f"v{series}")
    for name in names:
        shutil.copytree(known[name], toolkit, dirs_exist_ok=True)
    with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, ENVIRONMENT, access=winreg.KEY_ALL_ACCESS) as key:
        path = winreg.QueryValueEx(key, "Path")[0]
        winreg.SetValueEx(key, "Path", 0, winreg.REG_EXPAND_SZ, rf"{toolkit}\bin;{toolkit}\libnvvp;{path}")
        for name in ("CUDA_PATH", f"CUDA_PATH_V{series.replace('.', '_')}"):
            winreg.SetValueEx(key, name, 0, winreg.REG_SZ, str(toolkit))


def driver_installer(version, *arguments):
    if unknown := begin_installer(f"driver {version}", arguments, {"-s", "-n", "-noreboot", "-clean"}):
        sys.exit(f"Unknown arguments: {unknown}")
    if not gpus():
        sys.exit(NO_MATCHING_GPU)
    replacing = bool(read("driver"))
    shutil.copytree(PAYLOAD / "driver", Path(os.environ["SYSTEMROOT"], "System32"), dirs_exist_ok=True)
    (STATE / ("driver-after-boot" if replacing else "driver")).write_text(version)
    sys.exit(1 if replacing else 0)


def nvidia_smi(*arguments):
    if not (read("driver") and gpus()):
        print("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.")
        sys.exit(9)
    option, _, fields = (arguments or ["-L"])[0].partition("=")
    if option == "--query-compute-apps":
        print(read("compute-apps"))
        return
    for index, pci_id in enumerate(gpus()):
        values = {"pci.device_id": f"0x{pci_id}10DE", "driver_version": read("driver"), "name": "Stand-in GPU"}
        values |= {"uuid": f"GPU-{index}", "utilization.gpu": "0", "compute_mode": "Default"}
        free, unit = int(read("free-memory") or 8000), "" if "nounits" in "".join(arguments) else " MiB"
        memory = {"total": 8192, "free": free, "used": 8192 - free}
        values |= {f"memory.{name}": f"{mib}{unit}" for name, mib in memory.items()}
        if int(read("driver")[:3]) >= 525:
            values["compute_cap"] = "7.5"
        for field in set(fields.split(",")) - {"", *values}:
            print(f'Field "{field}" is not a valid field to query.')
            sys.exit(2)
        print(", ".join(values[field] for field in fields.split(",")) if fields else f"GPU {index}: Stand-in GPU")


def nvcc(series, *arguments):
    print(f"nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release {series}, V{series}.0")


def shutdown(*arguments):
    if "/r" in arguments:
        Path(r"Z:\run\reboot").touch()
        time.sleep(0.2)


def boot():
    classes = json.loads(read("cim.json"))
    classes["Win32_OperatingSystem"][0]["LastBootUpTime"] = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    (STATE / "cim.json").write_text(json.dumps(classes))
    if read("driver-after-boot"):
        (STATE / "driver-after-boot").replace(STATE / "driver")
    # win_reboot waits for this key, which Windows makes when its logon screen is ready.
    winreg.CreateKey(
        winreg.HKEY_LOCAL_MACHINE, r"SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\AutoLogonChecked"
    )


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
