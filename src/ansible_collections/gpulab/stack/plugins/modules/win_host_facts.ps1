#!powershell

#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Root
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Records
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Ownership
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.System
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Published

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
    $Facts.avx = [GpulabMachine]::HasAvx()
    $Facts.laptop = (Get-CimInstance -ClassName Win32_ComputerSystem).PCSystemType -eq $mobile
    $Facts.privileged = Test-Administrator
    $Facts.boot_id = Get-BootId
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
        $done = Invoke-Program $Facts.smi_path "--query-gpu=$fields", '--format=csv,noheader' -Seconds 60
        $Facts.smi_fields = [string[]]@($fields -split ',')
        if ($done.status -ne 2) { break }
    }
    $Facts.smi_status, $Facts.smi_output = $done.status, $done.output
    $programs = Invoke-Program $Facts.smi_path '--query-compute-apps=pid,process_name', '--format=csv,noheader' -Seconds 60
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
    $jobs = Read-EachRecord jobs
    $Facts.installer_jobs = [string[]]@($jobs.Keys)
    $cudaPath = Get-MachineVariable CUDA_PATH
    # An installer that is at work has set it, and will put it back.
    foreach ($job in $jobs.Values) { if ($job.variables.ContainsKey('CUDA_PATH')) { $cudaPath = $job.variables['CUDA_PATH'] } }
    $shared = Read-Published _shared
    if ($shared.Count -and $shared.replaced['CUDA_PATH']) { $cudaPath = $shared.replaced['CUDA_PATH'] }
    $Facts.foreign_cuda = if ($cudaPath -like (Get-RootPath '*')) { '' } else { "$cudaPath" }
}

function Add-BuildFact ([hashtable]$Facts) {
    $Facts.builds, $Facts.hooks, $Facts.offers, $Facts.stale_manifests = @{}, @{}, @{}, @()
    foreach ($build in Get-CompleteBuild) {
        $manifest = Read-Manifest $build
        if ($manifest.format -gt 1) { $Facts.newer_records = $true }
        $found = Get-Inspection $build $manifest
        $Facts.builds[$build], $Facts.hooks[$build] = $found.Damage, $found.Hooks
        $offer = Get-RootPath "builds\$build\pkgs\gpulab\offer.json"
        if ([IO.File]::Exists($offer)) { $Facts.offers[$build] = [IO.File]::ReadAllText($offer) }
        if ($found.Stale) { $Facts.stale_manifests += $build }
    }
    # A folder with no manifest is built over, unless something needs it or it was complete once.
    $Facts.pruned = [string[]]@(Get-PrunedBuild)
    $unsealed = @(Get-OwnBuild | Where-Object { -not $Facts.builds.ContainsKey($_) -and $Facts.pruned -notcontains $_ })
    if (-not $unsealed) { return }
    $needed = @(Get-NamedBuild) + @((Get-BuildUser $unsealed).Keys) + @($unsealed | Where-Object { [IO.File]::Exists((Get-HashesPath $_)) })
    foreach ($build in $unsealed) { if ($needed -contains $build) { $Facts.builds[$build] = "the manifest of $build is gone" } }
}

function Add-RecordFact ([hashtable]$Facts) {
    $Facts.unreadable = [string[]]@(Get-UnreadableRecord)
    $Facts.newer_records = [bool](@($Facts.unreadable) + 'serial' | Where-Object { (Read-Record $_).format -gt 1 })
    $Facts.passes, $Facts.published, $Facts.names = (Read-EachRecord passes), (Read-EachPublished), (Get-NameTarget)
    foreach ($name in @($Facts.passes.Keys)) { if ($Facts.unreadable -contains "passes/$name") { $Facts.passes.Remove($name) } }
    foreach ($name in $Facts.published.Keys) {
        $Facts.published[$name].intact = Test-Published $Facts.published[$name]
        # A folder keeps an earlier letter case of its name.
        $target = $Facts.names[$name]
        $Facts.names.Remove($name)
        if ($target) { $Facts.names[$name] = $target }
    }
    if ($Facts.unreadable -notcontains 'driver') { $Facts.driver_record = Read-Record driver }
    $Facts.origins = "$((Read-Record origins).text)"
    $Facts.leftovers = [bool](Get-Download)
}

Invoke-GpulabModule $args @{} {
    param($Params, $Result)
    # The serial is read first, so that a change made during this look is noticed.
    $facts = @{ serial = "$((Read-Record serial).value)"; root = $Params.root }
    Add-SystemFact $facts
    Add-GpuFact $facts
    Add-ToolkitFact $facts
    $facts.root_owner = Get-UntrustedOwner $Params.root
    $facts.free_bytes = Get-FreeByte $Params.root
    $facts.has_records, $facts.foreign_entries = (Test-HasRecord), [string[]]@(Get-ForeignEntry)
    if ($facts.has_records) {
        Add-RecordFact $facts
        Add-BuildFact $facts
    }
    $Result.facts = $facts
}
