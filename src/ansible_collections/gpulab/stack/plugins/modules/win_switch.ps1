#!powershell

#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Root
#AnsibleRequires -PowerShell ansible_collections.gpulab.stack.plugins.module_utils.Published

$types = @{ name = 'str'; passes = 'list'; asked = 'raw'; record = 'dict'; links = 'dict'; files = 'dict'; lines = 'dict'; copies = 'dict'; entries = 'dict'; variables = 'dict'; path_first = 'list'; path_last = 'list' }
Invoke-GpulabModule $args $types {
    param($Params, $Result)
    Invoke-Step {
        Assert-Built $Params.record.builds
        $Result.passes = @(foreach ($build in $Params.passes) {
                $pass = Read-Record "passes\$build"
                $isOutdated = $null -ne $Params.asked -and "$($pass.seen.asked)" -ne $Params.asked
                if (-not $pass.Count -or $pass.barred -or $isOutdated) { throw "$build has not passed verification, so nothing was switched to it." }
                $pass
            })
        Publish-Build $Params
    }
    $Result.changed = $true
}
