#!powershell

#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Root
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Records
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Ownership
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Published
#AnsibleRequires -CSharpUtil ansible_collections.gpulab.stack.plugins.module_utils.Pruning

# An environment that was moved, or has never run, has left no note. A plain one needs only the Python, which a prune leaves.
function Add-UnregisteredUser ([hashtable]$Users, [string[]]$Builds, [string]$Root, [bool]$WithPlain) {
    $drives = [IO.DriveInfo]::GetDrives() | Where-Object { $_.DriveType -eq 'Fixed' -and $_.IsReady } | ForEach-Object { $_.Name }
    foreach ($folder in [GpulabPruning]::FindEnvironments([string[]]@($drives), $Root, 60)) {
        try { $settings = (Get-Content -LiteralPath "$folder\pyvenv.cfg" -TotalCount 20) -join "`n" } catch { continue }
        $needsBuild = $WithPlain -or $settings -match '(?m)^include-system-site-packages *= *true'
        if ($needsBuild -and $settings -match "(?m)^home *= *$([regex]::Escape($Root))\\builds\\([\w-]+)" -and $Builds -contains $Matches[1]) {
            $Users[$Matches[1]] = "the environment '$folder'"
        }
    }
}

# What gpulab did not put there stays. A virtual environment that nobody knows of may stand on any complete build.
function Remove-Build ([string]$Build, [bool]$KeepPython, [Collections.IDictionary]$Result) {
    $folder, $pruned, $hashes = (Get-RootPath "builds\$Build"), (Get-RootPath "records\builds\$Build.pruned"), (Get-HashesPath $Build)
    if ([IO.File]::Exists((Get-ManifestPath $Build))) { [GpulabTree]::Replace((Get-ManifestPath $Build), $pruned) }
    if ([IO.File]::Exists($hashes) -and -not [IO.File]::Exists($pruned)) { [IO.File]::WriteAllText($pruned, '') }
    Remove-Pass $Build
    if (-not [IO.File]::Exists($pruned)) { return $Result.freed += [GpulabTree]::Delete($folder) }
    $listing = @($pruned, $hashes | Where-Object { [IO.File]::Exists($_) } | ForEach-Object { [IO.File]::ReadAllText($_) }) -join "`n"
    $cleared = [GpulabPruning]::Clear($folder, $listing, $KeepPython -and $Build -like 'env-*')
    $Result.freed += $cleared.Freed
    $Result.left += @($cleared.Foreign.Keys | Sort-Object | ForEach-Object { Get-RootPath "builds\$Build\$_" })
    if (-not [IO.Directory]::Exists($folder)) { $hashes, $pruned | ForEach-Object { Remove-File $_ } }
}

Invoke-GpulabModule $args @{ withdraw = 'list'; keep = 'list'; everything = 'bool'; force = 'bool' } {
    param($Params, $Result)
    $Result.freed, $Result.spared, $Result.left = [long]0, @{}, @()
    Invoke-Step {
        $damaged = @(Get-UnreadableRecord)
        if ($damaged) { throw "Nothing was removed, because $(Get-RootPath "records\$($damaged[0])").json cannot be read. Run site.yml." }
        $present, $pruned = @(Get-OwnBuild), @(Get-PrunedBuild)
        $usable = @($present | Where-Object { $Params.everything -or $pruned -notcontains $_ })
        $users = if ($Params.force) { @{} } else { Get-BuildUser $usable }
        # The search is slow, so it is made only before an environment goes.
        $endangered = @($usable | Where-Object { $_ -like 'env-*' -and -not $users[$_] -and $Params.keep -notcontains $_ })
        if ($endangered -and -not $Params.force) { Add-UnregisteredUser $users $endangered $Params.root $Params.everything }
        if ($Params.everything -and $users.Count) {
            throw ("Nothing was removed, because stacks are in use by $(($users.Values | Sort-Object -Unique) -join ', '). " +
                'Run again later, or with -e gpulab_remove_in_use=true.')
        }
        Remove-Download
        foreach ($name in $Params.withdraw) { Unpublish-Build $name }
        $named = @(if (-not $Params.everything) { @($Params.keep) + @(Get-NamedBuild) })
        foreach ($build in $users.Keys) { if ($named -notcontains $build) { $Result.spared[$build] = $users[$build] } }
        $keep = @(Add-BuildPart ($named + @($users.Keys)))
        $doomed = @($present | Where-Object { $keep -notcontains $_ })
        $Result.removed = [string[]]@($doomed | Where-Object { $pruned -notcontains $_ })
        foreach ($build in $doomed) { Remove-Build $build (-not $Params.everything) $Result }
        Get-Note | Where-Object { $_.Name -like '*.shell-*' -and -not (Get-NoteUser $_) } | ForEach-Object { Remove-File $_.FullName }
    }
    if ($Params.everything) {
        $inside = @($Result.left)
        $Result.left += @(Remove-Root $Params.root | Where-Object { $path = $_; -not ($inside -like "$path\*") })
    }
    $Result.left = [string[]]@($Result.left | Select-Object -First 1000)
    $Result.changed = [bool]($Result.removed.Count + $Params.withdraw.Count + $Params.everything)
}
