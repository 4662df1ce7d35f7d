#!powershell

#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Root
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Network
#AnsibleRequires -CSharpUtil ansible_collections.gpulab.stack.plugins.module_utils.Transfer

$parallelDownloads = 3
# Windows PowerShell opens two connections to a server, and a third request would time out in the queue.
[Net.ServicePointManager]::DefaultConnectionLimit = $parallelDownloads

function New-Request ($File, [string]$Origin, $Params) {
    if ($File.outside) { New-OutsideRequest $Origin $Params } else { New-ControllerRequest $Origin }
}

function Get-Length ([string]$Path) { if ([IO.File]::Exists($Path)) { (New-Object IO.FileInfo $Path).Length } else { 0 } }

# Gives a download its name if it is whole, and tells whether it was.
function Complete-File ([string]$Partial, [string]$Path, $File) {
    $whole = $Partial
    if ($File.encrypted -and (Get-Length $Partial)) {
        $whole = "$Path.plain"
        [GpulabTransfer]::Decrypt($Partial, $File.sha256, $whole)
    }
    $isWhole = (Get-Sha256 $whole) -eq $File.sha256
    if ($isWhole) { $null = [GpulabTree]::Replace($whole, $Path) }
    if ($whole -ne $Partial) { Remove-File $(if ($isWhole) { $Partial } else { $whole }) }
    $isWhole
}

function Get-VerifiedFile ([string]$Path, $File, [string]$Origin, $Params, $Result) {
    $partial, $name, $diskFull = "$Path.part", [IO.Path]::GetFileName($Path), 112
    if (Complete-File $partial $Path $File) { return }
    foreach ($attempt in 0..3) {
        Start-Sleep -Seconds ([Math]::Pow(2, $attempt) - 1)
        $size, $trouble = (Get-Length $partial), $null
        try {
            if ($Origin.Contains('://')) { [GpulabTransfer]::Receive((New-Request $File $Origin $Params), $partial) }
            else { [IO.File]::Copy($Origin, $partial, $true) }
        }
        catch {
            if (($_.Exception.GetBaseException().HResult -band 0xffff) -eq $diskFull) { throw }
            $trouble = $_.Exception.GetBaseException().Message
        }
        if (Complete-File $partial $Path $File) { return }
        # A transfer that was cut goes on. One that adds nothing, or is wrong once more, starts afresh.
        if ((Get-Length $partial) -eq $size -or ($attempt -and -not $trouble)) { Remove-File $partial }
    }
    if (-not $trouble) {
        $Result.damaged = $File.sha256
        throw "Wrong checksum: $name arrived damaged 4 times. Check the source, the network and the disk."
    }
    $Result.no_route = -not $File.outside
    $advice = if ($File.outside) { ' Check that it has the file, and gpulab_proxy and gpulab_ca_file.' }
    throw "The host cannot fetch $name from $(Get-Server $Origin): $trouble$advice"
}

$types = @{ files = 'list'; origins = 'list'; alive_url = 'str'; proxy = 'str'; no_proxy = 'list'; ca = 'str' }
Invoke-GpulabModule $args $types {
    param($Params, $Result)
    if ($Params.alive_url -and -not (Test-Alive $Params.alive_url)) {
        $Result.no_route = $true
        throw "The host cannot reach $(Get-Server $Params.alive_url)."
    }
    $Result.fetched = 0
    Invoke-Step {
        $stores = @(Get-Entry builds | ForEach-Object { "$($_.FullName)\pkgs\gpulab\archives" })
        $lacking = @(for ($index = 0; $index -lt $Params.files.Count; $index++) {
                $file = $Params.files[$index]
                $path = Get-RootPath "cache\$($file.place)"
                if ((Get-Sha256 $path) -eq $file.sha256) { continue }
                $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($path))
                $name = [IO.Path]::GetFileName($path)
                $kept = $stores | Where-Object { (Get-Sha256 "$_\$name") -eq $file.sha256 } | Select-Object -First 1
                if ($kept) { $file = @{ sha256 = $file.sha256 } }  # That copy is not encrypted.
                @{ file = $file; path = $path; origin = $(if ($kept) { "$kept\$name" } else { $Params.origins[$index] }) }
            })
        $remote = @($lacking | Where-Object { $_.origin.Contains('://') })
        $requests = @($remote | ForEach-Object { New-Request $_.file $_.origin $Params })
        [GpulabTransfer]::TryAll($requests, @($remote | ForEach-Object { "$($_.path).part" }), $parallelDownloads)
        foreach ($each in $lacking) {
            Get-VerifiedFile $each.path $each.file $each.origin $Params $Result
            $Result.fetched += 1
            $Result.changed = $true
        }
    }
}
