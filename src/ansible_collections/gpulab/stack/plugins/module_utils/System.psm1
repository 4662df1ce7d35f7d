# What gpulab's PowerShell modules share.

#AnsibleRequires -CSharpUtil Ansible.Basic

$ErrorActionPreference = 'Stop'

# Reads the options, calls $Action with them, and turns an error into a failed task.
function Invoke-GpulabModule ([object[]]$Arguments, [hashtable]$Types, [scriptblock]$Action) {
    $options = @{ root = @{ type = 'str' } }
    foreach ($name in $Types.Keys) { $options[$name] = @{ type = $Types[$name] } }
    $module = [Ansible.Basic.AnsibleModule]::Create($Arguments, @{ options = $options; supports_check_mode = $true })
    $failure = $null
    try { $null = & $Action $module.Params $module.Result }
    catch { $failure = $_.Exception.GetBaseException().Message }
    # Ansible would print the options back, and they may hold passwords. no_log takes no value over 64 KB.
    $module.Params.Clear()
    if ($failure) { $module.FailJson($failure) } else { $module.ExitJson() }
}

# The exit status and all that a program printed. With -1 seconds, it may take as long as it needs.
function Invoke-Program ([string]$Program, [string]$Arguments, [int]$Seconds, [string]$Text) {
    $start = New-Object Diagnostics.ProcessStartInfo $Program, $Arguments
    $start.UseShellExecute = $false
    $start.CreateNoWindow = $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $start.StandardOutputEncoding = $start.StandardErrorEncoding = New-Object Text.UTF8Encoding $false
    $process = [Diagnostics.Process]::Start($start)
    $output, $errors = $process.StandardOutput.ReadToEndAsync(), $process.StandardError.ReadToEndAsync()
    # A program that has ended already says why in its output.
    try { $process.StandardInput.Write($Text); $process.StandardInput.Close() } catch { Write-Verbose "$_" }
    if (-not $process.WaitForExit([Math]::Max(-1, $Seconds * 1000))) {
        $process.Kill()
        return @{ status = -1; output = "no answer in $Seconds seconds" }
    }
    @{ status = $process.ExitCode; output = $output.Result + $errors.Result }
}

# As it is stored: %VARIABLES% stay as they are. $null if there is none.
function Get-MachineVariable ([string]$Name) {
    $key = [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey('SYSTEM\CurrentControlSet\Control\Session Manager\Environment')
    try { $key.GetValue($Name, $null, 'DoNotExpandEnvironmentNames') } finally { $key.Close() }
}

# The SID of a folder's owner, if that is neither Windows, the Administrators group nor the connecting account.
function Get-UntrustedOwner ([string]$Folder) {
    if (-not [IO.Directory]::Exists($Folder)) { return '' }
    $owner = (Get-Acl -LiteralPath $Folder).GetOwner([Security.Principal.SecurityIdentifier]).Value
    $trusted = 'S-1-5-18', 'S-1-5-32-544', [Security.Principal.WindowsIdentity]::GetCurrent().User.Value
    if ($trusted -contains $owner) { '' } else { "$owner" }
}

Export-ModuleMember -Function *
