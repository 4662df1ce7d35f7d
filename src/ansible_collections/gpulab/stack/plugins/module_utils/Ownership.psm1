# What in a root is gpulab's, and which builds are needed. Only what is gpulab's and not needed is ever deleted.

#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Root
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Records

$ErrorActionPreference = 'Stop'
$script:Build = '(?:conda|toolkit|cuda|env)-[0-9a-f]{12}-[0-9]+'
$script:Note = "^($script:Build)\.(?:[0-9a-f]{8}|shell-([0-9]{1,9}))$"
$script:Folders = 'bin', 'builds', 'cache', 'envs', 'jobs', 'personal', 'share', 'tmp', 'records'
$script:Downloads = 'conda-forge', 'files', 'index', 'nvidia', 'programs', 'pypi', 'pytorch'

function Test-HasRecord {
    $proof = 'serial.json', 'claim.json', 'parents.json', 'published\_shared.json', 'builds\*.manifest'
    [bool]($proof | Where-Object { Test-Path -Path (Get-RootPath "records\$_") })
}

# In a root with no records, what lies under gpulab's names. A first run that was killed leaves none of it.
function Get-ForeignEntry {
    if (Test-HasRecord) { return }
    foreach ($name in $script:Folders) {
        if (Get-Entry $name | Where-Object { $name -ne 'records' -or $_.Name -notmatch '^lock$|\.gpulab$' }) { $name }
    }
}

function Get-FoundFolder ([string]$Root) {
    @($Root) + ($script:Folders | ForEach-Object { Get-RootPath $_ }) | Where-Object { [IO.Directory]::Exists($_) }
}

# Complete, unfinished or pruned.
function Get-OwnBuild {
    @(Get-Entry builds | ForEach-Object { $_.Name }) + @(Get-CompleteBuild) + @(Get-PrunedBuild) | Where-Object { $_ -cmatch "^$script:Build$" } | Sort-Object -Unique
}

# The build that each name leads to, whatever the records say.
function Get-NameTarget {
    $targets = @{}
    foreach ($entry in Get-Entry envs) {
        $settings = "$($entry.FullName)\pyvenv.cfg"
        if ([IO.File]::Exists($settings) -and [IO.File]::ReadAllText($settings) -match "(?m)^home = .*\\builds\\($script:Build)") {
            $targets[$entry.Name] = $Matches[1]
        }
    }
    $targets
}

# The builds that a name leads to, or that a rollback would return it to.
function Get-NamedBuild {
    (Get-NameTarget).Values
    foreach ($record in (Read-EachPublished).Values) {
        $record.builds
        if ($record.previous) { $record.previous.builds }
    }
}

# Any user may write these notes, so they only ever spare a build.
function Get-Note { Get-Entry personal | Where-Object { -not $_.PSIsContainer -and $_.Name -cmatch $script:Note } }

function Get-NoteUser ([IO.FileInfo]$File) {
    if ($File.Name -match '\.shell-(\d+)$') {
        $shell = Get-Process -Id $Matches[1] -ErrorAction SilentlyContinue
        if ($shell.Name -in 'cmd', 'powershell', 'powershell_ise', 'pwsh') { "a shell in which it is activated (pid $($shell.Id))" }
        return
    }
    if ($File.Length -gt 4096) { return }
    $prefix = [IO.File]::ReadAllText($File.FullName) -replace '[\x00-\x1f]'
    # A folder on a share or an unplugged disk is not taken for a deleted environment, and no share is contacted.
    if ($prefix -notmatch '^[A-Za-z]:\\' -or -not [IO.Directory]::Exists($prefix.Substring(0, 3))) {
        "the environment '$prefix' (not found: if it is gone, delete $($File.FullName))"
    }
    elseif ([IO.Directory]::Exists($prefix)) { "the environment '$prefix'" }
}

# Windows lets nobody write to a program or a DLL that is loaded, or delete any of its hard links.
function Test-Loaded ([string]$Build) {
    foreach ($file in @(Get-Entry "builds\$Build") + @(Get-Entry "builds\$Build\bin")) {
        if ($file.Extension -notin '.exe', '.dll' -or $file.IsReadOnly) { continue }
        try { [IO.File]::Open($file.FullName, 'Open', 'Write', 'ReadWrite').Dispose() } catch { return $true }
    }
    $false
}

# For each of these builds that is in use, one of its users.
function Get-BuildUser ([string[]]$Builds) {
    $users = @{}
    foreach ($file in Get-Note | Where-Object { $Builds -contains $_.BaseName }) {
        $user = Get-NoteUser $file
        if ($user) { $users[$file.BaseName] = $user }
    }
    foreach ($name in $Builds) { if (Test-Loaded $name) { $users[$name] = 'a running program' } }
    $users
}

function Add-BuildPart ([string[]]$Builds) {
    $found = @($Builds | Where-Object { $_ } | Sort-Object -Unique)
    for ($index = 0; $index -lt $found.Count; $index++) {
        $manifest = Read-Manifest $found[$index]
        $parts = $manifest.uses
        if (-not $manifest.format -and $found[$index] -match '^(env|cuda)-') { $parts = @(Get-OwnBuild) -match '^(cuda|toolkit)-' }  # It may stand on any.
        $found += @($parts | Where-Object { $found -notcontains $_ })
    }
    $found
}

function Get-Download { Get-Entry cache | Where-Object { $script:Downloads -contains $_.Name } }

# A folder that was there before gpulab stays.
function Remove-EmptyFolder ([string[]]$Paths, [object[]]$Found = (Read-Record parents).found) {
    foreach ($path in $Paths) {
        if ($Found -notcontains $path -and [IO.Directory]::Exists($path) -and -not [IO.Directory]::GetFileSystemEntries($path)) {
            [IO.Directory]::Delete($path)
        }
    }
}

function Remove-Download {
    foreach ($folder in Get-Download) { Remove-Scratch $folder.FullName }
    Remove-Scratch (Get-RootPath 'tmp\step')
    Remove-EmptyFolder (Get-RootPath cache), (Get-RootPath tmp)
}

# Once the names and the builds are gone. Returns what is left under gpulab's names, which is someone else's.
function Remove-Root ([string]$Root) {
    $found = @((Read-Record parents).found)
    # gpulab's conda.bat lends conda this folder for its temporary files.
    @(Get-Note) + @(Get-Entry personal | Where-Object { $_.Name -like '__conda_tmp_*.txt' }) | ForEach-Object { Remove-File $_.FullName }
    foreach ($job in (Read-EachRecord jobs).Keys) { Remove-Scratch (Get-RootPath "jobs\$job") }
    Get-Entry '' | Where-Object { $_.Name -like 'probe-ansible-local-*' } | ForEach-Object { Remove-Scratch $_.FullName }
    $inner = 'builds', 'copies', 'jobs', 'passes', 'published' | ForEach-Object { "records\$_" }
    $files = @($inner | ForEach-Object { Get-Entry $_ } | Where-Object { $_.Extension -in '.json', '.manifest', '.hashes', '.gpulab' })
    $files + @(Get-Entry records | Where-Object { $_.Extension -eq '.gpulab' }) | ForEach-Object { Remove-File $_.FullName }
    Remove-Claim
    # The serial marks the root as gpulab's, so it goes last.
    'reserve', 'driver.json', 'folders.json', 'origins.json', 'unfinished.json', 'parents.json', 'serial.json', 'lock' | ForEach-Object { Remove-File (Get-RootPath "records\$_") }
    # For as long as the root is gpulab's, a folder in builds with no such list would be taken for an unfinished build.
    Get-PrunedBuild | ForEach-Object { Remove-File (Get-RootPath "records\builds\$_.pruned") }
    Remove-EmptyFolder (@($inner + $script:Folders | ForEach-Object { Get-RootPath $_ }) + $Root) $found
    $script:Folders | ForEach-Object { Get-Entry $_ } | ForEach-Object { $_.FullName }
}

Export-ModuleMember -Function *
