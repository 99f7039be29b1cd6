# The preflight: the reasons for which a run would stop on this host. It changes nothing.

function Invoke-InspectAction([string]$State, $Request) {
    $checks = @(
        { if ($PSVersionTable.PSVersion -lt '5.1') { Deny-Request "PowerShell $($PSVersionTable.PSVersion) is too old. Install 5.1." } }
        { if ($Request['privileged']) { Assert-Administrator } }
        { Assert-StayingOn $Request['seconds'] }
        { if ($Request['privileged']) { Assert-Unheld $State $Request['run'] } }
    )
    $problems = @($checks | ForEach-Object { Get-Refusal $_ })
    # The next batch first clears away what an earlier one left, which may be in the way until then.
    if (-not @(Get-Leftover $State)) {
        foreach ($each in $Request['devices']) {
            $problems += @(Get-Refusal { Assert-DeviceReady $State $each.name $each.spec })
        }
    }
    @{ problems = @($problems | Select-Object -Unique); notes = @() }
}

function Get-Refusal([scriptblock]$Check) {
    try { $null = & $Check } catch { (ConvertTo-Failure $_).msg }
}

function Assert-Administrator {
    if ([Environment]::OSVersion.Platform -eq 'Win32NT' -and -not (Test-Elevated)) {
        Deny-Request 'the login is not an administrator. Set ansible_user to one.'
    }
}

function Test-Elevated {
    $user = [Security.Principal.WindowsPrincipal][Security.Principal.WindowsIdentity]::GetCurrent()
    $user.IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)
}

function Assert-DeviceReady([string]$State, [string]$Name, $Spec) {
    $device = New-Device $State @{ run = ''; round = 0 } $Name $Spec
    if ($Spec['purges'] -and $Spec.purges.Count) { Assert-DriveUsable $device (Find-Drive $Spec.drives[0]) -BeforePurge }
    else { Assert-Device @($device) $null }
}
