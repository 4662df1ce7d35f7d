# What a look tells of a Windows machine, also of one that has no Python yet.

#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.System
#AnsibleRequires -CSharpUtil ansible_collections.gpulab.stack.plugins.module_utils.Processor

$ErrorActionPreference = 'Stop'

function Get-FreeByte ([string]$Path) {
    $drive = New-Object IO.DriveInfo $Path.Substring(0, 1)
    if ($drive.IsReady) { $drive.AvailableFreeSpace } else { 0 }
}

function Add-SystemFact ([hashtable]$Facts) {
    $system = Get-CimInstance -ClassName Win32_OperatingSystem
    $fileSystem = 'HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\FileSystem'
    $mobile = 2
    $Facts.os = 'windows'
    $Facts.distribution = if ($system.ProductType -eq 1) { 'workstation' } else { 'server' }
    $Facts.release = "$($system.Version)"
    $Facts.machine = "$(Get-MachineVariable PROCESSOR_ARCHITECTURE)"
    $Facts.powershell = "$($PSVersionTable.PSVersion.Major).$($PSVersionTable.PSVersion.Minor)"
    $Facts.avx = [GpulabProcessor]::HasAvx()
    $Facts.laptop = (Get-CimInstance -ClassName Win32_ComputerSystem).PCSystemType -eq $mobile
    $principal = New-Object Security.Principal.WindowsPrincipal ([Security.Principal.WindowsIdentity]::GetCurrent())
    $Facts.privileged = $principal.IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)
    $Facts.boot_id = ([DateTime]$system.LastBootUpTime).ToUniversalTime().Ticks.ToString()
    $Facts.long_paths = [Microsoft.Win32.Registry]::GetValue($fileSystem, 'LongPathsEnabled', 0) -eq 1
    $codeIntegrity = 'HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\CI\Policy'
    $Facts.smart_app_control = [Microsoft.Win32.Registry]::GetValue($codeIntegrity, 'VerifiedAndReputablePolicyState', 0) -eq 1
    $Facts.program_files = $env:ProgramFiles
    $Facts.system_free_bytes = Get-FreeByte $env:ProgramFiles
    # Everyone who is logged on to a desktop, at the machine or remotely, has an Explorer.
    $explorers = Get-Process -Name explorer -IncludeUserName:$Facts.privileged -ErrorAction SilentlyContinue
    $Facts.users = [string[]]@($explorers | ForEach-Object { if ($Facts.privileged) { $_.UserName } } | Sort-Object -Unique)
}

function Add-GpuFact ([hashtable]$Facts) {
    # A card with no driver has no class yet, but its compatible ids still say that it is a display controller.
    $devices = Get-CimInstance -ClassName Win32_PnPEntity -Filter "PNPDeviceID LIKE 'PCI\\VEN[_]10DE%'"
    $Facts.pci_gpus = [string[]]@(foreach ($device in $devices) {
            if ("$($device.CompatibleID)" -match 'PCI\\CC_03' -and $device.PNPDeviceID -match 'VEN_10DE&DEV_(\w{4})') { $Matches[1].ToLowerInvariant() }
        })
    $places = "$env:SystemRoot\System32", "$env:ProgramFiles\NVIDIA Corporation\NVSMI", "$env:SystemRoot\System32\DriverStore\FileRepository\nv*"
    $found = foreach ($place in $places) {
        Get-Item -Path "$place\nvidia-smi.exe" -ErrorAction SilentlyContinue | Sort-Object -Property LastWriteTimeUtc -Descending
    }
    $Facts.smi_path = if ($found) { @($found)[0].FullName } else { '' }
    if (-not $found) { return }
    $basic = 'pci.device_id,driver_version,name,memory.used,memory.total'
    $slowdown = 'clocks_throttle_reasons.hw_slowdown,clocks_throttle_reasons.hw_thermal_slowdown'
    $health = "uuid,pci.bus_id,$slowdown,pcie.link.width.current,pcie.link.width.max,ecc.errors.uncorrected.volatile.total"
    # A driver that lacks one of the fields ends with status 2.
    foreach ($fields in @("$basic,compute_cap,$health", "$basic,compute_cap", $basic)) {
        $done = Invoke-Program $Facts.smi_path "--query-gpu=$fields --format=csv,noheader" 60
        $Facts.smi_fields = [string[]]@($fields -split ',')
        if ($done.status -ne 2) { break }
    }
    $Facts.smi_status, $Facts.smi_output = $done.status, $done.output
    $programs = Invoke-Program $Facts.smi_path '--query-compute-apps=pid,process_name --format=csv,noheader' 60
    $Facts.jobs = @(foreach ($line in $programs.output -split '\r?\n') {
            if ($line -notmatch '^(\d+), (.+)') { continue }
            $job = @{ pid = [int]$Matches[1]; name = $Matches[2]; user = '' }
            $process = Get-Process -Id $job.pid -IncludeUserName:$Facts.privileged -ErrorAction SilentlyContinue
            if ($process -and $Facts.privileged) { $job.user = "$($process.UserName)" }
            $job
        })
}

function Add-ToolkitFact ([hashtable]$Facts) {
    $Facts.toolkits = @{}
    foreach ($toolkit in Get-Item -Path "$env:ProgramFiles\NVIDIA GPU Computing Toolkit\CUDA\v*" -ErrorAction SilentlyContinue) {
        $files = Get-Item -Path "$($toolkit.FullName)\bin\*.*", "$($toolkit.FullName)\extras\CUPTI\lib*\*.dll" -ErrorAction SilentlyContinue
        $Facts.toolkits[$toolkit.Name.Substring(1)] = [string[]]@($files | Where-Object { $_.Length } | ForEach-Object { $_.Name })
    }
    $Facts.foreign_cuda = "$(Get-MachineVariable CUDA_PATH)"
}

function Get-MachineFact ([string]$Root) {
    $facts = @{ root = $Root; root_owner = Get-UntrustedOwner $Root; free_bytes = Get-FreeByte $Root }
    Add-SystemFact $facts
    Add-GpuFact $facts
    Add-ToolkitFact $facts
    $facts
}

Export-ModuleMember -Function Get-MachineFact
