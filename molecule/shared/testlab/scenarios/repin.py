from testlab.linux import Ubuntu
from testlab.scenario import Scenario

# A machine that was set up by hand.
BY_HAND = {
    "usr/local/cuda/bin/nvcc": "#!/bin/sh\necho 'release 10.1, by hand'\n",
    "usr/local/cuda/bin/ptxas": "#!/bin/sh\nexit 1\n",
    "opt/anaconda3/bin/conda": "#!/bin/sh\necho by hand\n",
    "opt/anaconda3/envs/main/conda-meta/history": "",
    "etc/profile.d/by-hand.sh": "export PATH=/opt/anaconda3/bin:/usr/local/cuda/bin:$PATH\n",
}
HOST = Ubuntu("repin", 81, files=BY_HAND)
# The version is exact, since a series would follow its newest patch release.
SCENARIO = Scenario("repin", [HOST], 'accept_licenses: [nvidia]\nstacks:\n  main:\n    tensorflow: "2.21.0"\n')
