from testlab.campus import Campus
from testlab.linux import Ubuntu
from testlab.scenario import Scenario


class InMemory(Ubuntu):
    """Two hosts with PyTorch would take 14 GB of disk."""

    def up(self):
        super().up()
        assert self.mount("-t", "tmpfs", "-o", "mode=755,size=18g", "tmpfs", "/opt")


GTX_1080_TI, RTX_3090 = "1b06", "2204"
CAMPUS = Campus("paper-campus", 120)
NEW = InMemory("paper-new", 121, gpus=(RTX_3090,))
OLD = InMemory("paper-old", 122, gpus=(GTX_1080_TI,))
VERSIONS = """\
accept_licenses: [nvidia]
gpus: [GTX 1080 Ti, RTX 3090]
default: [classic]
stacks:
  classic:
    tensorflow: "1.15"
    device: cpu
    os: [linux]
    packages: [docopt]
"""
SCENARIO = Scenario("paper", [NEW, OLD], VERSIONS, servers=[CAMPUS])
