# A plain `throw` fails the boot, which is tried again.

# Going on would be unsafe or wrong, and trying again will not help.
function Deny-Request([string]$Message, [string]$HeldBy) {
    $refusal = New-Object InvalidOperationException $Message
    $refusal.Data['refused'] = $true
    if ($HeldBy) { $refusal.Data['held_by'] = $HeldBy }
    throw $refusal
}

function ConvertTo-Failure([Management.Automation.ErrorRecord]$Record) {
    $failure = @{ failed = $true; refused = $false; msg = $Record.Exception.Message }
    foreach ($key in 'refused', 'wants', 'held_by') {
        if ($Record.Exception.Data.Contains($key)) { $failure[$key] = $Record.Exception.Data[$key] }
    }
    # An error that Windows raised says little without its place.
    if (-not $failure.refused -and $Record.FullyQualifiedErrorId -cne $Record.Exception.Message) {
        $place = $Record.InvocationInfo
        if ($place -and $place.ScriptName) {
            $failure.msg += " ($(Split-Path -Leaf $place.ScriptName), line $($place.ScriptLineNumber))"
        }
    }
    $failure
}
