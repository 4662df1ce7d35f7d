"""A fresh install and a re-pin: gpulab, two peers and the floor, each on a bare host that has its driver."""

import json
import shutil
import tarfile
import zipfile
from pathlib import Path

from gpulab.lock.lab import Lab
from testlab.base import write
from testlab.bench.measure import timed
from testlab.linux import Ubuntu
from testlab.released import release
from testlab.scenario import Scenario

OLD, NEW = "2.21", "2.22"
SMALL, PANDAS = "tabulate", "pandas"  # Each is added to the stack before it.
HOST_LINK = "1gbit"
HERE = Path(__file__).parent
# The modules that importing the framework has to compile.
UNCOMPILED = """\
import os, sys, keras, tensorflow
specs = [vars(module).get("__spec__") for module in list(sys.modules.values()) if hasattr(module, "__dict__")]
paths = [spec.cached for spec in specs if spec and spec.cached and "/site-packages/" in spec.cached]
print([path for path in paths if not os.path.exists(path) and "_gpulab_" not in path])
"""
HOST = Ubuntu("bench", 9)
LAB = Scenario("bench", [HOST], f'accept_licenses: [nvidia]\nstacks: {{main: {{tensorflow: "{OLD}", os: [linux]}}}}\n')


class Building:
    def __init__(self, campus):
        self.campus = campus
        self.cache, self.driver, self.provisioned = (LAB.folder / name for name in ("cache", "driver", "provisioned"))
        self.lab = LAB.with_(GPULAB_CACHE_DIR=str(self.cache), **campus.as_sources(f"http://{campus.address}"))
        LAB.up()
        self.files = {OLD: LAB.versions_file, NEW: LAB.folder / "new.yml"}
        self.locks = {OLD: Lab(self.files[OLD]).update_lock()[0]}
        write(self.files[NEW], self.files[OLD].read_text().replace(OLD, NEW))
        shutil.copy(self.files[OLD].with_suffix(".lock"), self.files[NEW].with_suffix(".lock"))
        self.locks[NEW] = Lab(self.files[NEW]).update_lock()[0]
        for name, before, packages in ((SMALL, NEW, SMALL), (PANDAS, SMALL, f"{SMALL}, {PANDAS}")):
            self.files[name] = LAB.folder / f"{name}.yml"
            write(self.files[name], self.files[NEW].read_text().replace("os:", f"packages: [{packages}], os:"))
            shutil.copy(self.files[before].with_suffix(".lock"), self.files[name].with_suffix(".lock"))
            self.locks[name] = Lab(self.files[name]).update_lock()[0]
        assert self._entry(OLD).toolkit == self._entry(NEW).toolkit
        for path in self.files.values():
            campus.publish(path, "--os", "linux")
        self._publish_programs()
        LAB.site("-e", '{"gpulab_stacks": []}').succeeded()
        HOST.down(snapshot=self.driver)

    def _entry(self, series):
        return self.locks[series].stacks["main"]["linux"]

    def _urls(self, files):
        return [f"{self.campus.mirror_url}/{file.place}" for file in files]

    def _publish_programs(self):
        """The lock's own micromamba and uv, for the peers and the floor."""
        micromamba, uv = (self.campus.mirror / file.place for file in self.locks[OLD].tools["linux"].programs)
        with tarfile.open(micromamba) as archive:
            write(self.campus.mirror / "programs/micromamba", archive.extractfile("bin/micromamba").read())
        with zipfile.ZipFile(uv) as archive:
            (name,) = (each for each in archive.namelist() if each.endswith("/scripts/uv"))
            write(self.campus.mirror / "programs/uv", archive.read(name))
        self.programs = f"{self.campus.mirror_url}/programs"

    def site(self, series, **options):
        """The seconds without verification, those of the verification, and the run."""
        run = timed(self.lab, "site.yml", "-e", f"gpulab_versions_file={self.files[series]}", tasks=True, **options)
        print(
            series, f"{run.seconds:.1f}:", "; ".join(f"{took:.1f} {name}" for _, took, name in run.tasks if took > 0.25)
        )
        (verification,) = (took for _, took, name in run.tasks if name == "Probe the stack and judge it")
        return run.seconds - verification, verification, run

    def _fresh(self):
        """The controller starts with an empty cache, so every file makes two trips."""
        shutil.rmtree(self.cache, ignore_errors=True)
        HOST.up(self.driver)

    def ours(self):
        self._fresh()
        fresh, verification, run = self.site(OLD)
        found = {"fresh": fresh, "verification": verification, "silence": run.longest_silence}
        assert HOST.output(f"python-main - <<'END'\n{UNCOMPILED}END") == "[]"
        found["repin"] = self.site(NEW)[0]
        found["small_change"] = self.site(SMALL)[0]
        before = HOST.received()
        with HOST.counting_downloads() as downloaded:
            self.site(PANDAS)
            found |= {"pandas_sent": downloaded(), "pandas_with_ssh": HOST.received() - before}
        had = {file for name in (OLD, NEW, SMALL) for file in self._entry(name).wheels + self._entry(name).python}
        new = set(self._entry(PANDAS).wheels + self._entry(PANDAS).python) - had
        found["pandas_files"] = sum(file.size for file in new)
        assert found["pandas_sent"] >= found["pandas_files"], "the packages went through SSH"
        return found

    def warm(self):
        """As for every host but the first: the controller has the files."""
        own = Lab(self.files[OLD]).store(self.cache, mirror=self.campus.mirror_url)
        own.fetch_all([*self._entry(OLD).files, *self._entry(NEW).files, *self.locks[OLD].tools["linux"].conda])
        HOST.up(self.driver)
        return {"fresh_warm": self.site(OLD)[0], "repin_warm": self.site(NEW)[0], "disk": self._disk()}

    def _disk(self):
        return int(HOST.sudo("du --summarize --block-size=1 /opt/gpulab").split()[0])

    def disk_of_the_last_release(self):
        HOST.up(self.driver)
        for series in (OLD, NEW):
            release(LAB).site("-e", f"gpulab_versions_file={self.files[series]}").succeeded("main verified")
        return self._disk()

    def on_a_limited_link(self):
        """The host's link is the limit. The baseline's host takes its files over the same link."""
        self._fresh()
        with HOST.limited(HOST_LINK):
            ours, _, run = self.site(OLD)
        HOST.up(self.driver)
        with HOST.limited(HOST_LINK):
            baseline = self._baseline(OLD, True)
        return {"limited": ours, "limited_baseline": baseline, "limited_silence": run.longest_silence}

    def peak_memory(self):
        """During a fresh install, which is then kept as a layer for the fleet."""
        HOST.up(self.driver)
        peak = self.site(OLD, memory=True)[2].peak_mb
        HOST.down(snapshot=self.provisioned)
        return peak

    def _baseline(self, series, bare, playbook="baseline.yml"):
        entry = self._entry(series)
        # The toolkit and Python are one environment here, so a package that both have comes once.
        packages = {file.base_name.rsplit("-", 2)[0]: file for file in entry.toolkit + entry.cudnn + entry.python}
        lists = {
            "environment": ["@EXPLICIT", *self._urls(packages.values())],
            "wheels": self._urls(entry.wheels),
            **({"conda": ["@EXPLICIT", *self._urls(self.locks[series].tools["linux"].conda)]} if bare else {}),
        }
        variables = {"stack": f"tf{series}", "lists": {name: "\n".join([*each, ""]) for name, each in lists.items()}}
        write(
            LAB.folder / "baseline.json",
            json.dumps(variables | ({"programs": self.programs} if bare else {})),
        )
        seconds = timed(self.lab, HERE / playbook, "-e", f"@{LAB.folder / 'baseline.json'}").seconds
        assert HOST.output(f"ls /opt/conda/envs/tf{series}/lib/python3.*/site-packages/tensorflow/__pycache__")
        return seconds

    def baseline(self):
        HOST.up(self.driver)
        return {"fresh_baseline": self._baseline(OLD, True), "repin_baseline": self._baseline(NEW, False)}

    def uv(self):
        HOST.up(self.driver)
        return {"fresh_uv": self._baseline(OLD, True, "uv.yml"), "repin_uv": self._baseline(NEW, False, "uv.yml")}

    def floor(self):
        HOST.up(self.driver)
        entry = self._entry(OLD)
        packages = dict.fromkeys(entry.toolkit + entry.cudnn + entry.python + self.locks[OLD].tools["linux"].conda)
        wanted = {
            "programs": [f"{self.programs}/micromamba", f"{self.programs}/uv"],
            "python": entry.versions["python"],
            "wheels": self._urls(entry.wheels),
            "conda": self._urls(sorted(packages, key=lambda file: -file.size)),
        }
        write(HOST.path("/opt/floor/files.json"), json.dumps(wanted))
        shutil.copy(HERE / "floor.py", HOST.path("/opt/floor"))
        return {"floor": float(HOST.sudo("sync; cd /opt/floor; python3 floor.py files.json").split()[-1])}

    def down(self):
        LAB.down()
