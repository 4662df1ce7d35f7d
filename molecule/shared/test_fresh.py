"""A new user's two commands, with no earlier lock, on a day when NumPy and others have had releases that break."""

import shutil

from testlab import small
from testlab.base import STATE
from testlab.future_index import BREAKING, future_index
from testlab.scenario import Scenario

FOLDER = STATE / "fresh"


def test_a_new_lab_folder_trains():
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "lab").mkdir(parents=True)
    try:
        with future_index(FOLDER / "index", BREAKING) as url:
            lab = Scenario("fresh", [], "").with_(folder=FOLDER / "lab", UV_DEFAULT_INDEX=url, no_proxy="127.0.0.1")
            lab.gpulab("init").succeeded("wrote versions.yml")
            assert not (FOLDER / "lab/versions.lock").exists()
            lab.command("ansible-playbook", "site.yml").succeeded("training: passed", "localhost current verified")
        lab.command(FOLDER / "lab/.gpulab/envs/current/bin/python", "-c", small.TRAIN).succeeded()
    finally:
        shutil.rmtree(FOLDER)
