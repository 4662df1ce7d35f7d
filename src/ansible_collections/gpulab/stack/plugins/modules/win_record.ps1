#!powershell

#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Root

Invoke-GpulabModule $args @{ name = 'str'; record = 'dict'; if_full = 'str' } {
    param($Params, $Result)
    $path = Get-RootPath "records\$($Params.name).json"
    $before = Get-Sha256 $path
    Invoke-Locked {
        Update-Serial
        if ($Params.if_full -eq 'fail') { return Write-Record $Params.name $Params.record }
        $written = Invoke-UnlessFull { Write-Record $Params.name $Params.record }
        if (-not $written -and $Params.if_full -eq 'forget') { Remove-Record $Params.name }
    }
    $Result.changed = (Get-Sha256 $path) -ne $before
}
