from testlab.places import UbuntuWithShells
from testlab.scenario import Scenario

HOST = UbuntuWithShells("course", 91, gpus=())
VERSIONS = """\
stacks:
  course:
    tensorflow: "2.21.0"
    device: cpu
    os: [linux]
    packages: [jupyterlab, pandas, scikit-learn, opencv-python, matplotlib, pydot]
    system_packages: [tree]
    conda_packages: [jq, tabulate]
"""
SCENARIO = Scenario("course", [HOST], VERSIONS)
