# Runs a script against simulated WinRM, certificate, service, registry and firewall cmdlets.
# The machine is a JSON file, which is read first and written last. Its `writes` lists each cmdlet that changed it.
param($MachineFile, $Script, $Controller, [switch]$Exclusive)
$global:machine = Get-Content -LiteralPath $MachineFile -Raw | ConvertFrom-Json -AsHashtable
$machine.writes = @()

function Write-Machine ($What) {
    if ($What -in $machine.refuses) { throw 'Access is denied.' }
    $machine.writes += $What
}

function Get-ChildItem ($Path) {
    switch -Regex ($Path) {
        '^Cert:\\LocalMachine\\My$' { return $machine.certificates }
        '^WSMan:\\localhost\\Listener$' {
            return $machine.listeners.GetEnumerator() | ForEach-Object {
                [pscustomobject]@{ Name = $_.Key; Keys = "Transport=$($_.Value.Transport)", "Address=$($_.Value.Address)" }
            }
        }
        '^WSMan:\\localhost\\Listener\\(.+)' { return $machine.listeners[$Matches[1]].GetEnumerator() }
        default { throw "Not simulated: $Path" }
    }
}

function New-SelfSignedCertificate ($Subject, $FriendlyName, $CertStoreLocation, $KeyExportPolicy, $NotAfter, $TextExtension) {
    Write-Machine certificate
    $made = @{ FriendlyName = $FriendlyName; NotAfter = $NotAfter; Thumbprint = "AB0$($machine.certificates.Count)"; RawData = [byte[]](1..200) }
    $machine.certificates += $made
    $made
}

function Get-Service ($Name) { [pscustomobject]$machine.service }
function Set-Service ($Name, $StartupType) { Write-Machine service; $machine.service.StartType = $StartupType }
function Start-Service ($Name) { Write-Machine service; $machine.service.Status = 'Running' }
function Stop-Service ($Name) { Write-Machine service; $machine.service.Status = 'Stopped' }

# The WSMan drive gives every value as text, so 'false' counts as true in a condition.
function Get-Item ($Path) { @{ Value = $machine.options[$Path.Split('\')[-1]] } }
function Set-Item ($Path, $Value) {
    $option = $Path.Split('\')[-1]
    # Whatever the value, as in https://github.com/Wintus/Ansible-WSL/issues/14
    if ($option -eq 'AllowUnencrypted' -and $machine.public) {
        throw 'WinRM firewall exception will not work since one of the network connection types on this machine is set to Public.'
    }
    Write-Machine $option
    $machine.options[$option] = "$Value".ToLower()
}

function New-Item ($Path, $Transport, $Address, $CertificateThumbPrint, [switch]$Force) {
    if ($machine.listeners.Values | Where-Object { $_.Transport -eq $Transport -and $_.Address -eq $Address }) {
        throw 'A listener with this transport and address exists.'
    }
    Write-Machine 'new listener'
    $machine.listeners["Listener_$Transport"] = @{
        Transport = $Transport; Address = $Address; Port = '5986'; Enabled = 'true'; CertificateThumbprint = $CertificateThumbPrint
    }
}
filter Remove-Item ($Path, [switch]$Recurse, [switch]$Force) {
    $name = if ($Path) { $Path.Split('\')[-1] } else { $_.Name }
    if ($machine.listeners[$name].Source -eq 'GPO') { throw 'The listener was created by group policy.' }
    Write-Machine 'remove listener'
    $machine.listeners.Remove($name)
}

function Get-ItemProperty ($Path) { [pscustomobject]$machine.registry }
function New-ItemProperty ($Path, $Name, $Value, $PropertyType, [switch]$Force) { Write-Machine registry; $machine.registry[$Name] = $Value }

# One object stands for a rule and for its filters.
filter Get-NetFirewallRule ($Name, $ErrorAction) { if ($Name) { $machine.rules | Where-Object { $_.Name -eq $Name } } else { $_ } }
filter Get-NetFirewallPortFilter ($Protocol) { if ($Protocol) { $machine.rules | Where-Object { $_.Protocol -eq $Protocol } } else { $_ } }
filter Get-NetFirewallAddressFilter { $_ }
filter Disable-NetFirewallRule { Write-Machine 'firewall: disable'; $_.Enabled = 'False' }
filter Remove-NetFirewallRule { Write-Machine 'firewall: remove'; $machine.rules = @($machine.rules -ne $_) }
function New-NetFirewallRule ($Name, $DisplayName, $Enabled = 'True', $Direction, $Action, $Profile, $Protocol, $LocalPort, $RemoteAddress) {
    Write-Machine 'firewall: new'
    $machine.rules += @{
        Name = $Name; Enabled = $Enabled; Direction = $Direction; Action = $Action; Profile = $Profile
        Protocol = $Protocol; LocalPort = "$LocalPort"; RemoteAddress = $RemoteAddress
    }
}
function Set-NetFirewallRule ($Name, $Enabled, $Direction, $Action, $Profile, $Protocol, $LocalPort, $RemoteAddress) {
    Write-Machine 'firewall: set'
    $rule = Get-NetFirewallRule -Name $Name
    $PSBoundParameters.GetEnumerator() | ForEach-Object { $rule[$_.Key] = "$($_.Value)" }
}

$machine.error = ''
$more = if ($Exclusive) { @{ Exclusive = $true } } else { @{} }
try { & $Script -Controller $Controller -Name pc-01.lab.example @more }
catch { $machine.error = "$_" }
$machine | ConvertTo-Json -Depth 5 | Set-Content -LiteralPath $MachineFile
