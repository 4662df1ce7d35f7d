<#
.SYNOPSIS
Prepares a Windows machine for gpulab: WinRM over HTTPS, open to the controller.

.DESCRIPTION
Run it once, in Windows PowerShell started as administrator. It writes the certificate that the controller has to
trust. Where WinRM was not in use, the controller's is the only way in: other listeners and firewall rules go, with
Basic authentication and unencrypted traffic. Where it was in use, those stay, unless -Exclusive is given.
It changes only what differs, and prints each change. The firewall comes last, so an earlier error leaves it as it was.

.EXAMPLE
powershell -ExecutionPolicy Bypass -File enable-winrm.ps1 -Controller 192.0.2.10 -Name pc-01.lab.example
#>
#Requires -Version 5.1
#Requires -RunAsAdministrator
[CmdletBinding()]
param(
    # The address of the machine that runs ansible-playbook.
    [Parameter(Mandatory = $true)][Net.IPAddress]$Controller,
    # This machine's name or address, exactly as the inventory gives it.
    [ValidatePattern('^[A-Za-z0-9.:-]+$')][string]$Name = $env:COMPUTERNAME,
    # Where to write the certificate. It holds no secret.
    [string]$CertificatePath,
    # Shut out whatever else manages this machine over WinRM.
    [switch]$Exclusive
)
$ErrorActionPreference = 'Stop'
$label = "gpulab WinRM $Name"
$ruleName = 'gpulab-winrm'
$policies = 'HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion\Policies\System'
$listeners = 'WSMan:\localhost\Listener'

function Get-ServerCertificate {
    $existing = Get-ChildItem -Path Cert:\LocalMachine\My |
        Where-Object { $_.FriendlyName -eq $label -and $_.NotAfter -gt (Get-Date).AddDays(30) }
    if ($existing) { return @($existing)[0] }
    $kind = if ($Name -match '^[0-9.]+$|:') { 'IPAddress' } else { 'DNS' }
    $settings = @{
        Subject = "CN=$Name"
        FriendlyName = $label
        CertStoreLocation = 'Cert:\LocalMachine\My'
        KeyExportPolicy = 'NonExportable'
        NotAfter = (Get-Date).AddYears(5)
        # The name that the controller checks, and server authentication as the only use.
        TextExtension = "2.5.29.17={text}$kind=$Name", '2.5.29.37={text}1.3.6.1.5.5.7.3.1'
    }
    New-SelfSignedCertificate @settings
    Write-Host "Changed: made a certificate for $Name."
}

function Save-Certificate ($Certificate) {
    $body = [Convert]::ToBase64String($Certificate.RawData) -split '(.{64})' | Where-Object { $_ }
    $lines = @('-----BEGIN CERTIFICATE-----') + $body + '-----END CERTIFICATE-----'
    if ((Test-Path -LiteralPath $CertificatePath) -and "$(Get-Content -LiteralPath $CertificatePath)" -ceq "$lines") { return }
    Set-Content -LiteralPath $CertificatePath -Encoding Ascii -Value $lines
    Write-Host "Changed: wrote $CertificatePath."
}

function Enable-Service ($Service) {
    if ($Service.StartType -ne 'Automatic') {
        Set-Service -Name WinRM -StartupType Automatic
        Write-Host 'Changed: WinRM starts with Windows.'
    }
    if ($Service.Status -ne 'Running') {
        Start-Service -Name WinRM
        Write-Host 'Changed: started WinRM.'
    }
}

function Disable-Option ($Option) {
    $path = "WSMan:\localhost\Service\$Option"
    # While a network is marked Public, Windows can refuse to set AllowUnencrypted, even to false.
    if ("$((Get-Item -Path $path).Value)" -eq 'false') { return }
    try { Set-Item -Path $path -Value $false }
    catch {
        throw ("Windows refuses to turn $Option off. The listeners and the firewall are unchanged. If " +
            'Get-NetConnectionProfile shows a Public network, make it Private with Set-NetConnectionProfile. If Group ' +
            "Policy sets the option, change it there. Then run this script again. Windows said: $_")
    }
    Write-Host "Changed: turned $Option off."
}

function Set-Quota ($Quota, $Least) {
    $path = "WSMan:\localhost\Shell\$Quota"
    if ([long](Get-Item -Path $path).Value -ge $Least) { return }
    try {
        Set-Item -Path $path -Value $Least
        Write-Host "Changed: raised $Quota to $Least."
    }
    catch { Write-Warning "$Quota stays below $Least, so a build may fail. If Group Policy sets it, raise it there. Windows said: $_" }
}

# Without this, a local administrator who connects over the network gets no administrator's rights.
function Test-RemoteAdministrator { (Get-ItemProperty -Path $policies).LocalAccountTokenFilterPolicy -eq 1 }

function Set-RemoteAdministrator ([bool]$Allowed) {
    if ((Test-RemoteAdministrator) -eq $Allowed) { return }
    $null = New-ItemProperty -Path $policies -Name LocalAccountTokenFilterPolicy -Value ([int]$Allowed) -PropertyType DWord -Force
    Write-Host "Changed: local administrators $(if ($Allowed) { 'keep' } else { 'lose' }) their rights over the network."
}

function Get-Listener {
    $own = Get-ChildItem -Path Cert:\LocalMachine\My | Where-Object { $_.FriendlyName -like 'gpulab WinRM *' }
    foreach ($listener in Get-ChildItem -Path $listeners) {
        $has = @{}
        Get-ChildItem -Path "$listeners\$($listener.Name)" | ForEach-Object { $has[$_.Name] = "$($_.Value)".Replace(' ', '') }
        $https = $listener.Keys -contains 'Transport=HTTPS' -and $listener.Keys -contains 'Address=*'
        [pscustomobject]@{
            Name = $listener.Name; Keys = $listener.Keys; Thumbprint = $has.CertificateThumbprint; Https = $https
            Serves = $https -and $has.Port -eq '5986' -and $has.Enabled -eq 'true'
            Own = [bool]($own | Where-Object { $_.Thumbprint -eq $has.CertificateThumbprint })
        }
    }
}

function Remove-Listener ($Listener) {
    try {
        Remove-Item -Path "$listeners\$($Listener.Name)" -Recurse -Force
        Write-Host "Changed: removed the listener $($Listener.Keys)."
    }
    catch { Write-Warning "The listener $($Listener.Keys) stays. If Group Policy sets it, turn it off there. Windows said: $_" }
}

function Set-Listener ($Certificate, $Shared) {
    # Windows allows one listener for each transport and address.
    Get-Listener | Where-Object { $_.Https -and ($_.Own -or -not $Shared) } |
        Where-Object { -not ($_.Serves -and $_.Thumbprint -eq $Certificate.Thumbprint) } | ForEach-Object { Remove-Listener $_ }
    if (-not (Get-Listener | Where-Object { $_.Serves })) {
        $null = New-Item -Path $listeners -Transport HTTPS -Address * -CertificateThumbPrint $Certificate.Thumbprint -Force
        Write-Host 'Changed: WinRM listens on HTTPS.'
    }
    # The other listeners go only when the new one is there.
    Get-Listener | Where-Object { -not ($_.Https -or $Shared) } | ForEach-Object { Remove-Listener $_ }
}

function Test-FirewallRule ($Rule) {
    $port = $Rule | Get-NetFirewallPortFilter
    $address = ($Rule | Get-NetFirewallAddressFilter).RemoteAddress
    "$($Rule.Enabled) $($Rule.Direction) $($Rule.Action) $($Rule.Profile) $($port.Protocol) $($port.LocalPort) $address" -eq
        "True Inbound Allow Any TCP 5986 $Controller"
}

function Set-Firewall {
    $wanted = @{
        Name = $ruleName; Enabled = 'True'; Direction = 'Inbound'; Action = 'Allow'; Profile = 'Any'
        Protocol = 'TCP'; LocalPort = 5986; RemoteAddress = "$Controller"
    }
    $own = Get-NetFirewallRule -Name $wanted.Name -ErrorAction SilentlyContinue
    if (-not ($own -and (Test-FirewallRule $own))) {
        if ($own) { Set-NetFirewallRule @wanted }
        else { $null = New-NetFirewallRule @wanted -DisplayName 'gpulab: WinRM from the controller' }
        Write-Host "Changed: the firewall lets $Controller reach port 5986."
    }
}

function Disable-OtherFirewallRule {
    # By port, because the rules' display names are translated.
    $others = Get-NetFirewallPortFilter -Protocol TCP |
        Where-Object { $_.LocalPort -contains '5985' -or $_.LocalPort -contains '5986' } | Get-NetFirewallRule |
        Where-Object { $_.Name -ne $ruleName -and "$($_.Enabled) $($_.Direction) $($_.Action)" -eq 'True Inbound Allow' }
    foreach ($rule in $others) {
        $rule | Disable-NetFirewallRule
        Write-Host "Changed: disabled the firewall rule $($rule.Name)."
    }
}

if (-not $CertificatePath) { $CertificatePath = "$($Name.Replace(':', '-')).pem" }
$certificate = Get-ServerCertificate
Save-Certificate $certificate
$before = Get-Service -Name WinRM | Select-Object -Property StartType, Status
$hadRights = Test-RemoteAdministrator
$shared = -not $Exclusive -and $before.Status -eq 'Running' -and (Get-Listener | Where-Object { -not $_.Own })
try {
    Enable-Service $before
    if (-not $shared) {
        Disable-Option 'AllowUnencrypted'
        Disable-Option 'Auth\Basic'
    }
    # Installing TensorFlow and importing it take more than the documented default of 1,024 MB.
    Set-Quota MaxMemoryPerShellMB 8192
    # uv compiles with one Python for each processor, and the documented default is 25 processes.
    Set-Quota MaxProcessesPerShell 1024
    Set-RemoteAdministrator $true
    Set-Listener $certificate $shared
    Set-Firewall
    if (-not $shared) { Disable-OtherFirewallRule }
}
catch {
    $failure = $_
    # The machine must not be left more open than it was.
    try {
        Set-RemoteAdministrator $hadRights
        if ($before.Status -ne 'Running') {
            Set-Service -Name WinRM -StartupType $before.StartType
            Stop-Service -Name WinRM
        }
    }
    catch { Write-Warning "WinRM may stay running. Windows said: $_" }
    throw $failure
}
if ($shared) { 'WinRM was in use, so its other listeners, options and firewall rules stay. -Exclusive takes them away.' }
$served = @(Get-Listener | Where-Object { $_.Serves })[0].Thumbprint
if ($served -eq $certificate.Thumbprint) {
    "WinRM answers $Controller on port 5986. Copy $CertificatePath to the inventory's certificates folder."
}
else {
    "WinRM answers $Controller on port 5986, with the certificate $served that it had. Put its issuer's " +
        "certificate into the inventory's certificates folder, in place of $CertificatePath."
}
