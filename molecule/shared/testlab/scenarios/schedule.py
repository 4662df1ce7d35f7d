from testlab import small
from testlab.linux import Ubuntu, systemd
from testlab.scenario import Scenario

TRIED = Ubuntu("term-1", 125, gpus=())
OTHER = Ubuntu("term-2", 126, gpus=())
WITH_GPU = Ubuntu("term-3", 127, files=systemd())
SCENARIO = Scenario("schedule", [TRIED, OTHER, WITH_GPU], small.versions(), own_versions_file=False)
