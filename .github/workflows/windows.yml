---
# A real Windows Server, with Windows PowerShell 5.1, is prepared by enable-winrm.ps1 and gets a CPU stack over WinRM.
# The controller is an Ubuntu in WSL 1, which shares the runner's network addresses. The runner has no GPU.
name: Real Windows
"on":
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  host:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2022, windows-2025]
    env:
      WSLENV: LAB_PASSWORD/u
    defaults:
      run:
        shell: wsl-bash {0}
    steps:
      - name: Keep Linux line ends
        shell: powershell
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - name: Make an administrator
        shell: powershell
        run: |
          $password = "Aa1-$([guid]::NewGuid())"
          "::add-mask::$password"
          Add-Content -Path $env:GITHUB_ENV -Value "LAB_PASSWORD=$password" -Encoding Ascii
          New-LocalUser -Name admin -Password (ConvertTo-SecureString $password -AsPlainText -Force)
          Add-LocalGroupMember -Group Administrators -Member admin
      - name: Enable WinRM, and see that a second run changes nothing
        shell: powershell
        run: |
          if ($PSVersionTable.PSVersion.Major -ne 5) { throw 'This is not Windows PowerShell 5.1.' }
          $options = @{ Controller = '127.0.0.1'; Name = '127.0.0.1'; CertificatePath = 'runner.pem' }
          .\scripts\enable-winrm.ps1 @options
          $again = .\scripts\enable-winrm.ps1 @options 6>&1 | Out-String
          if ($again -match 'Changed:') { throw $again }
      - uses: Vampire/setup-wsl@4c48163d9f981914dd8caa0fc335fe19cca5bff4  # v7.2.0
        with:
          distribution: Ubuntu-24.04
          wsl-version: 1
          additional-packages: python3-venv
      - name: Install gpulab
        run: |
          python3 -m venv ~/venv
          ~/venv/bin/pip install .
      - name: Make a lab folder
        run: |
          ~/venv/bin/gpulab init ~/lab
          install -D runner.pem ~/lab/inventories/lab/certificates/runner.pem
          cd ~/lab
          echo 'stacks: {main: {tensorflow: "2.21", device: cpu, os: [windows]}}' >versions.yml
          cat >inventories/lab/hosts.yml <<'END'
          windows:
            hosts:
              runner:
                ansible_host: 127.0.0.1
                vault_windows_password: "{{ lookup('env', 'LAB_PASSWORD') }}"
          END
      - name: Build, verify and remove
        run: |
          script=$PWD/.github/scripts/exercise-lab
          cd ~/lab
          PATH=~/venv/bin:$PATH bash "$script" inventories/lab
