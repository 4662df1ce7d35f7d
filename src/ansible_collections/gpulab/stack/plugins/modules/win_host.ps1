#!powershell
# Runs gpulab's host program with the first Python that is whole. The program checks that itself, and then says so.

#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.System
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Facts

# From the controller's server, or from a file that Ansible has brought. Tells whether it came.
function Expand-Python ([string]$Origin, [string]$Sha256, [string]$Folder) {
    $request, $content = [Net.WebRequest]::Create($Origin), (New-Object IO.MemoryStream)
    if ($Origin.Contains('://')) { $request.Proxy, $request.Timeout, $request.ReadWriteTimeout = $null, 5000, 30000 }
    try {
        $response = $request.GetResponse()
        try { $response.GetResponseStream().CopyTo($content) } finally { $response.Close() }
    }
    catch { return $false }
    $hash = [Security.Cryptography.SHA256]::Create().ComputeHash($content.ToArray())
    if ([BitConverter]::ToString($hash).Replace('-', '') -ne $Sha256) { return $false }
    Add-Type -AssemblyName System.IO.Compression, System.IO.Compression.FileSystem
    [IO.Compression.ZipFileExtensions]::ExtractToDirectory((New-Object IO.Compression.ZipArchive $content), $Folder)
    $true
}

# The folders that may hold a Python, the best first.
function Get-Python ($Params, [string]$Scratch) {
    $own = "$($Params.root)\share\gpulab-python"
    if ($Params.python) {
        if (Expand-Python $Params.python $Params.sha256 $Scratch) { $Scratch }
    }
    elseif ($Params.system -and (Get-UntrustedOwner $Params.root)) { return }  # That user could have put anything there.
    elseif (-not $Params.apart) {
        $own
        Get-Item -Path "$($Params.root)\builds\conda-*" -ErrorAction SilentlyContinue | ForEach-Object { $_.FullName }
    }
    elseif ([IO.Directory]::Exists($own)) {
        Copy-Item -LiteralPath $own -Destination $Scratch -Recurse
        $Scratch
    }
}

Invoke-GpulabModule $args @{ script = 'str'; system = 'bool'; look = 'bool'; apart = 'bool'; python = 'str'; sha256 = 'str' } {
    param($Params, $Result)
    $Result.output, $Result.lacks_python = '', $false
    if ($Params.look) {
        $Result.facts = Get-MachineFact $Params.root
        if (-not $Params.script -or -not (Test-Path -Path "$($Params.root)\*")) { return }
    }
    $scratch = [IO.Path]::Combine([IO.Path]::GetTempPath(), "gpulab-$([Guid]::NewGuid().ToString('N').Substring(0, 8))")
    try {
        foreach ($folder in Get-Python $Params $scratch) {
            try { $Result.output = (Invoke-Program "$folder\python.exe" '-I -S -X utf8 -' -1 $Params.script).output }
            catch { $Result.output = $_.Exception.GetBaseException().Message }
            if ($Result.output.Contains('GPULAB-STARTED')) { return }
        }
        $Result.lacks_python = $true
    }
    finally {
        # A virus scanner may hold on to it, and then it stays among Windows' temporary files.
        try { if ([IO.Directory]::Exists($scratch)) { [IO.Directory]::Delete($scratch, $true) } } catch { Write-Verbose "$_" }
    }
}
