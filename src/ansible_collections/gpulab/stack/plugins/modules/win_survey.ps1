#!powershell

#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.System

$script:Depth = 7  # Python's installer uses Users\NAME\AppData\Local\Programs\Python\Python311.
$script:Skipped = 'node_modules', 'pkgs', 'site-packages', 'Lib', 'include', '__pycache__', '.git', 'conda-bld', 'Windows',
    'WindowsApps', 'Microsoft', 'Packages', 'Temp', '$Recycle.Bin', 'System Volume Information', 'Common Files'

function Get-Name ([string]$Folder, [string]$Pattern) {
    if (-not [IO.Directory]::Exists($Folder)) { return }
    try { $paths = [IO.Directory]::GetFileSystemEntries($Folder, $Pattern) } catch { return }
    $paths -replace '^.*\\'
}

# Only what the pattern finds leaves the host, since a user's link may lead to any file.
function Get-Match ([string]$Path, [string]$Pattern) {
    if (-not [IO.File]::Exists($Path)) { return }
    try {
        $reader, $buffer = [IO.File]::OpenText($Path), (New-Object char[] 65536)
        try { $count = $reader.ReadBlock($buffer, 0, $buffer.Length) } finally { $reader.Dispose() }
    }
    catch { return }
    foreach ($found in [regex]::Matches([string]::new($buffer, 0, $count), $Pattern, 'Multiline')) { $found.Groups[1].Value }
}

function Get-Environment ([string]$Path, [string]$Folder, [string]$Kind) {
    $metadata = [string[]]@(@(Get-Name $Folder '*.*-*') -match '\.(dist-info|egg-info|egg-link)$')
    $python = @(Get-Match "$Path\pyvenv.cfg" '^version\w* *= *([0-9]+\.[0-9]+)')
    $python += @(@(Get-Name $Path 'python*.dll'; $Path -replace '^.*\\') -match '^python[23][0-9]+(\.dll)?$') -replace '^python(.)([0-9]+).*', '$1.$2'
    $direct = foreach ($name in $metadata) {
        if ([IO.File]::Exists("$Folder\$name\direct_url.json") -and -not (Get-Match "$Folder\$name\INSTALLER" '^(conda)')) { $name }
    }
    @{
        path = $Path
        kind = $Kind
        owner = if ($Path -match '^.:\\Users\\([^\\]+)') { $Matches[1] } else { '' }
        python = "$($python | Select-Object -First 1)"
        conda = [string[]]@(Get-Name "$Path\conda-meta" '*.json')
        metadata = $metadata
        direct = [string[]]@($direct)
        torch = [string[]]@(Get-Match "$Folder\torch\version.py" '^cuda\b[^=\n]*= *''?(None|[0-9.]+)')
    }
}

function Get-ToolkitVersion ([string]$Path) {
    Get-Match "$Path\version.json" '"cuda"\s*:\s*\{[^}]*"version"\s*:\s*"([0-9.]+)'
    Get-Match "$Path\version.txt" '^CUDA Version ([0-9.]+)'
    Get-Match "$Path\include\cuda.h" '^#define CUDA_VERSION\s+([0-9]+)'
}

# The library's name gives the major version, and a header beside it the rest.
function Get-Cudnn ([string]$Folder) {
    foreach ($name in @(Get-Name $Folder 'cudnn64_*.dll') -match '^cudnn64_[0-9]+\.dll$') {
        $major = $name -replace '^cudnn64_|\.dll$'
        $versions = foreach ($header in 'cudnn_version.h', 'cudnn.h') {
            @(Get-Match "$Folder\..\include\$header" '^#define CUDNN_(?:MAJOR|MINOR|PATCHLEVEL)\s+([0-9]+)') -join '.'
        }
        @{ path = "$Folder\$name"; versions = [string[]]@(@($versions) -like "$major.*"; $major) }
    }
}

# Records what the folder is, and gives the folders to search next.
function Search-Folder ([string]$Path, [int]$Level, [hashtable]$Found) {
    if ([IO.Directory]::Exists("$Path\conda-meta")) {
        $Found.environments.Add((Get-Environment $Path "$Path\Lib\site-packages" 'conda'))
        return @{ path = "$Path\envs"; level = $script:Depth - 1 }
    }
    foreach ($folder in "$Path\Lib\site-packages", "$Path\site-packages") {
        if ([IO.Directory]::Exists($folder)) {
            $kind = if ([IO.File]::Exists("$Path\pyvenv.cfg")) { 'venv' } else { 'plain' }
            $Found.environments.Add((Get-Environment $Path $folder $kind))
            return
        }
    }
    if ($Path -match 'cuda' -and ($versions = @(Get-ToolkitVersion $Path))) {
        $Found.toolkits.Add(@{ path = $Path; versions = [string[]]$versions })
        return
    }
    if ($Level -ge $script:Depth) { return }
    try { $inside = (New-Object IO.DirectoryInfo "$Path\").GetDirectories() } catch { $Found.unread += 1; return }
    foreach ($each in $inside) {
        $isLink = $each.Attributes -band [IO.FileAttributes]::ReparsePoint
        if (-not $isLink -and $script:Skipped -notcontains $each.Name) { @{ path = $each.FullName; level = $Level + 1 } }
    }
}

Invoke-GpulabModule $args @{ paths = 'list'; seconds = 'int' } {
    param($Params, $Result)
    $clock = [Diagnostics.Stopwatch]::StartNew()
    $found = @{ environments = New-Object Collections.Generic.List[object]; toolkits = New-Object Collections.Generic.List[object]; unread = 0 }
    $system = $env:ProgramFiles.Substring(0, 2)
    $drives = @([IO.DriveInfo]::GetDrives() | Where-Object { $_.DriveType -eq 'Fixed' -and $_.IsReady })
    # conda lists each environment that it makes. A network path there would make this account log on to another machine.
    $known = foreach ($user in Get-Name "$system\Users" '*') {
        Get-Match "$system\Users\$user\.conda\environments.txt" '^([A-Za-z]:\\[^\r\n]+)' |
            Where-Object { $_ -notlike "$($Params.root)\*" -and [IO.Directory]::Exists("$_\conda-meta") }
    }
    $queue, $seen = (New-Object Collections.Queue), @{ $Params.root = $true }
    foreach ($place in @($known) + @($Params.paths) + @($drives | ForEach-Object { $_.Name })) {
        if ($place) { $queue.Enqueue(@{ path = "$place".Replace('/', '\').TrimEnd('\'); level = 0 }) }
    }
    while ($queue.Count -and $clock.Elapsed.TotalSeconds -lt $Params.seconds) {
        $next = $queue.Dequeue()
        if ($seen[$next.path] -or -not [IO.Directory]::Exists("$($next.path)\")) { continue }
        $seen[$next.path] = $true
        foreach ($each in Search-Folder $next.path $next.level $found) { $queue.Enqueue($each) }
    }
    $found.complete = -not $queue.Count
    $onPath = @([Environment]::ExpandEnvironmentVariables("$(Get-MachineVariable Path)") -split ';') -match '^[A-Za-z]:\\' -replace '\\+$'
    $folders = @($found.toolkits | ForEach-Object { "$($_.path)\bin" }) + $onPath | Sort-Object -Unique
    $found.cudnns = @(foreach ($folder in $folders) { Get-Cudnn $folder })
    $found.library_paths = @(
        foreach ($folder in $onPath -match 'cuda|cudnn|conda|python') { @{ source = 'Path'; value = $folder } }
        foreach ($name in 'CUDA_PATH', 'CUDA_HOME', 'PYTHONPATH') {
            if ($value = Get-MachineVariable $name) { @{ source = $name; value = "$value" } }
        }
    )
    $found.disks = @($drives | ForEach-Object { @{ path = $_.Name; free = $_.AvailableFreeSpace } })
    $Result.found = $found
}
