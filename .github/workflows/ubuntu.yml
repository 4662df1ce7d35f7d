---
# A real Ubuntu, over SSH and sudo, gets the CUDA stack of a new lab folder. The runner has no GPU, so it gets no driver.
name: Real Ubuntu
"on":
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  host:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-26.04]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Make room for the stack
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet && scripts/require-space 25 ~/lab
      - name: Install gpulab
        run: pip install .
      - name: Let an administrator in over SSH
        run: |
          sudo apt-get update
          sudo apt-get install --yes openssh-server
          sudo systemctl start ssh
          sudo useradd --create-home --shell /bin/bash labadmin
          echo 'labadmin ALL=(ALL) NOPASSWD: ALL' | sudo tee /etc/sudoers.d/labadmin
          install -d -m 700 ~/.ssh
          ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
          sudo install -d -m 700 -o labadmin /home/labadmin/.ssh
          sudo install -m 600 -o labadmin ~/.ssh/id_ed25519.pub /home/labadmin/.ssh/authorized_keys
          ssh-keyscan 127.0.0.1 >>~/.ssh/known_hosts
      - name: Make a lab folder
        run: |
          gpulab init ~/lab
          cat >~/lab/inventories/lab/hosts.yml <<'END'
          all:
            hosts:
              runner: {ansible_host: 127.0.0.1, ansible_user: labadmin, gpulab_require_gpu: false}
          END
      - name: Build, verify and remove
        run: cd ~/lab && "$GITHUB_WORKSPACE/.github/scripts/exercise-lab" inventories/lab
