# A Windows host's gpulab_root: its records, its builds' manifests, and the claim that keeps two runs apart.

#AnsibleRequires -CSharpUtil Ansible.Basic
#AnsibleRequires -CSharpUtil ansible_collections.gpulab.stack.plugins.module_utils.Native

$ErrorActionPreference = 'Stop'
$script:Format = 1
$script:Utf8 = New-Object System.Text.UTF8Encoding $false

# What every module does: read the options, call $Action with them, and turn an error into a failed task.
function Invoke-GpulabModule ([object[]]$Arguments, [hashtable]$Types, [scriptblock]$Action) {
    $options = @{ root = @{ type = 'str' }; run = @{ type = 'str' } }
    foreach ($name in $Types.Keys) { $options[$name] = @{ type = $Types[$name]; no_log = $name -in 'origins', 'proxy' } }
    $module = [Ansible.Basic.AnsibleModule]::Create($Arguments, @{ options = $options; supports_check_mode = $true })
    $script:Root, $script:Run = $module.Params.root, $module.Params.run
    $failure = $null
    [GpulabMachine]::StayAwake()
    try { $null = & $Action $module.Params $module.Result }
    catch {
        $advice = if (Test-DiskFull $_) { ' Free some space (playbooks/prune.yml deletes old builds), and run again.' }
        $failure = $_.Exception.GetBaseException().Message + $advice
    }
    if ($failure) { $module.FailJson($failure) } else { $module.ExitJson() }
}

function Test-DiskFull ($Failure) {
    $handleDiskFull, $diskFull, $overQuota = 39, 112, 1295
    ($Failure.Exception.GetBaseException().HResult -band 0xFFFF) -in $handleDiskFull, $diskFull, $overQuota
}

function Get-RootPath ([string]$Relative) { "$script:Root\$Relative".Replace('/', '\') }

function Write-TextFile ([string]$Path, [string]$Text) {
    $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($Path))
    [IO.File]::WriteAllText("$Path.gpulab", $Text, $script:Utf8)
    $null = [GpulabMachine]::Flush("$Path.gpulab")
    [GpulabTree]::Replace("$Path.gpulab", $Path)
}

function Remove-File ([string]$Path) { [GpulabTree]::DeleteFile($Path) }

function Get-Entry ([string]$Relative) { Get-ChildItem -LiteralPath (Get-RootPath $Relative) -Force -ErrorAction SilentlyContinue }

# A virus scanner may hold on to it. The end of the run, or the next run, deletes it then.
function Remove-Scratch ([string]$Folder) { try { $null = [GpulabTree]::Delete($Folder) } catch { Write-Verbose "$_" } }

function Get-Sha256 ([string]$Path) {
    if (-not [IO.File]::Exists($Path)) { return '' }
    $stream = [IO.File]::OpenRead($Path)
    try { Get-StreamSha256 $stream } finally { $stream.Dispose() }
}

function Get-StreamSha256 ([IO.Stream]$Stream) {
    [BitConverter]::ToString([Security.Cryptography.SHA256]::Create().ComputeHash($Stream)).Replace('-', '').ToLowerInvariant()
}

# Empty if the record is missing or unreadable. Whatever deletes asks Get-UnreadableRecord first.
function Read-Record ([string]$Name) {
    $path, $record = (Get-RootPath "records\$Name.json"), @{}
    if (-not [IO.File]::Exists($path)) { return $record }
    try { $read = [Ansible.Basic.AnsibleModule]::FromJson([IO.File]::ReadAllText($path)) } catch { return $record }
    if ($read -is [Collections.IDictionary]) { foreach ($key in $read.Keys) { $record[$key] = $read[$key] } }
    $record
}

function Get-FileName ([string]$Folder, [string]$Pattern) {
    if ([IO.Directory]::Exists($Folder)) {
        foreach ($path in [IO.Directory]::GetFiles($Folder, $Pattern)) { [IO.Path]::GetFileNameWithoutExtension($path) }
    }
}

function Read-EachRecord ([string]$Kind) {
    $records = @{}
    foreach ($name in Get-FileName (Get-RootPath "records\$Kind") '*.json') {
        $record = Read-Record "$Kind\$name"
        if ($record.Count) { $records[$name] = $record }
    }
    $records
}

function Write-Record ([string]$Name, [Collections.IDictionary]$Record) {
    $content = @{ format = $script:Format }
    foreach ($key in $Record.Keys) { $content[$key] = $Record[$key] }
    Write-TextFile (Get-RootPath "records\$Name.json") (ConvertTo-Json -InputObject $content -Depth 10 -Compress)
}

function Remove-Record ([string]$Name) { Remove-File (Get-RootPath "records\$Name.json") }

# For bookkeeping that must not keep anyone from freeing a full disk. Tells whether there was room.
function Invoke-UnlessFull ([scriptblock]$Write) {
    try { $null = & $Write; $true } catch { if (Test-DiskFull $_) { $false } else { throw } }
}

function Update-Serial { $null = Invoke-UnlessFull { Write-Record serial @{ value = [Guid]::NewGuid().ToString('N') } } }

# On a full disk the claim is an empty file, which takes no space.
function Test-Claimed { (Read-Record claim).run -eq $script:Run -or [IO.File]::Exists((Get-RootPath "records\claim-$script:Run")) }

function Remove-Claim { Get-Entry records | Where-Object { $_.Name -match '^claim(\.json$|-)' } | ForEach-Object { Remove-File $_.FullName } }

# One step at a time. Windows frees the file when a step dies.
function Invoke-Locked ([scriptblock]$Locked) {
    $deadline = [DateTime]::UtcNow.AddMinutes(30)
    $lock = $null
    while (-not $lock) {
        try { $lock = [IO.File]::Open((Get-RootPath 'records\lock'), 'OpenOrCreate', 'ReadWrite', 'None') }
        catch [IO.DirectoryNotFoundException] { throw }
        catch [IO.IOException] {
            if ([DateTime]::UtcNow -gt $deadline) { throw 'A step of another run is still at work on this host. Run again later.' }
            Start-Sleep -Milliseconds 300
        }
    }
    try { & $Locked } finally { $lock.Dispose() }
}

# A change to the host, which only the run that holds the claim may make.
function Invoke-Step ([scriptblock]$Step) {
    Invoke-Locked {
        if (-not (Test-Claimed)) {
            throw 'Another run has taken this host over, so this one stops here. Run again when it ends.'
        }
        Update-Serial
        try { & $Step } finally { Update-Serial }
    }
}

# An empty folder with an ASCII path, which the user's own temporary folder may not have.
function New-Scratch ([string]$Name = 'tmp\step') {
    $folder = Get-RootPath $Name
    $null = [GpulabTree]::Delete($folder)
    $null = [IO.Directory]::CreateDirectory($folder)
    $folder
}

function Get-Tail ([string]$Text) { (($Text.Trim() -split '\r?\n') | Select-Object -Last 15) -join "`n" }

# The exit status and all that a program printed. With $Scratch, none of the connecting user's settings reach it.
function Invoke-Program ([string]$Program, [string[]]$Arguments, [string]$Scratch, [string]$PathPrefix, [int]$Seconds = 7200) {
    $start = New-Object Diagnostics.ProcessStartInfo $Program, (($Arguments | ForEach-Object { "`"$_`"" }) -join ' ')
    $start.UseShellExecute = $false
    $start.CreateNoWindow = $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $start.StandardOutputEncoding = $start.StandardErrorEncoding = $script:Utf8
    if ($Scratch) {
        $start.WorkingDirectory = $Scratch
        $variables = $start.EnvironmentVariables
        foreach ($name in @($variables.Keys) -match '^(CONDA|MAMBA|PIP_|UV_|PYTHON)') { $variables.Remove($name) }
        foreach ($name in 'TEMP', 'TMP', 'HOME', 'USERPROFILE', 'APPDATA', 'LOCALAPPDATA') { $variables[$name] = $Scratch }
        $variables['PYTHONUTF8'], $variables['NO_GCE_CHECK'] = '1', 'true'
        $variables['PATH'] = $PathPrefix + $env:PATH
    }
    $process = [Diagnostics.Process]::Start($start)
    $process.StandardInput.Close()
    $output, $errors = $process.StandardOutput.ReadToEndAsync(), $process.StandardError.ReadToEndAsync()
    if (-not $process.WaitForExit($Seconds * 1000)) {
        $process.Kill()
        return @{ status = -1; output = "no answer in $Seconds seconds" }
    }
    @{ status = $process.ExitCode; output = $output.Result + $errors.Result }
}

function Assert-Success ([string]$What, [hashtable]$Done) {
    if ($Done.status) { throw "$What failed with exit status $($Done.status):`n$(Get-Tail $Done.output)" }
}

function Get-ManifestPath ([string]$Build) { Get-RootPath "records\builds\$Build.manifest" }

function Get-HashesPath ([string]$Build) { Get-RootPath "records\builds\$Build.hashes" }

function Get-CompleteBuild { Get-FileName (Get-RootPath 'records\builds') '*.manifest' }

# Those of which prune.yml has left something. The manifest is kept under another name, and tells whose it is.
function Get-PrunedBuild { Get-FileName (Get-RootPath 'records\builds') '*.pruned' }

# Clears away whatever an interrupted run left of a build, and returns its folder.
function Start-Build ([string]$Build) {
    if ([IO.File]::Exists((Get-ManifestPath $Build))) { throw "$Build is complete already, and is not built over. Run again." }
    Remove-Pass $Build
    $null = [GpulabTree]::Delete((Get-RootPath "builds\$Build"))
    Get-RootPath "builds\$Build"
}

function Remove-Pass ([string]$Build) {
    Get-Entry 'records\passes' | Where-Object { $_.Name -like "$Build.*" } | ForEach-Object { Remove-File $_.FullName }
}

function Assert-Built ([string[]]$Builds) {
    foreach ($build in $Builds) {
        if (-not [IO.File]::Exists((Get-ManifestPath $build))) {
            throw "$build has not been built. Run site.yml without --tags or --skip-tags."
        }
    }
}

function Write-OwnFile ([string]$Build, [Collections.IDictionary]$Files) {
    # With this file, `pip freeze` prints the path that a package was installed from, in place of its version.
    foreach ($package in Get-Entry "builds\$Build\Lib\site-packages") {
        if ($package.Name -like '*.dist-info') { Remove-File "$($package.FullName)\direct_url.json" }
    }
    if ($Files) { foreach ($name in $Files.Keys) { Write-TextFile (Get-RootPath "builds\$Build\$name") $Files[$name] } }
}

# Writes the last files, and marks the build complete once all of it is on the disk.
function Complete-Build ([string]$Build, [Collections.IDictionary]$Files, [string[]]$Uses, [string]$KnownHashes) {
    Write-OwnFile $Build $Files
    $folder = Get-RootPath "builds\$Build"
    $listing = [GpulabTree]::Listing($folder)
    Write-TextFile (Get-HashesPath $Build) ([GpulabTree]::HashAndFlush($folder, $listing, $KnownHashes))
    $header = ConvertTo-Json -InputObject @{ format = $script:Format; uses = [string[]]@($Uses | Where-Object { $_ }) } -Compress
    Write-TextFile (Get-ManifestPath $Build) ($header + "`n" + $listing)
}

# Its format is $null if it cannot be read.
function Read-Manifest ([string]$Build) {
    try {
        $header, $listing = [IO.File]::ReadAllText((Get-ManifestPath $Build)) -split "`n", 2
        $read = ConvertFrom-Json $header
        @{ format = $read.format; uses = @($read.uses | Where-Object { $_ }); listing = "$listing" }
    }
    catch { @{ format = $null; uses = @(); listing = '' } }
}

function Get-Inspection ([string]$Build, [hashtable]$Manifest) {
    if (-not $Manifest.format) { return @{ Damage = "the manifest of $Build cannot be read"; Stale = $false; Hooks = @{} } }
    [GpulabTree]::Inspect((Get-RootPath "builds\$Build"), $Manifest.listing, (Get-HashesPath $Build))
}

Export-ModuleMember -Function *
