# An arm's own registry values. Each is named in full, as HKLM\KEY\NAME.

function Split-RegistryName([string]$FullName) {
    $cut = $FullName.LastIndexOf('\')
    $FullName.Substring(5, $cut - 5), $FullName.Substring($cut + 1)
}

function Set-ArmRegistry([string]$State, $Values) {
    $null = Restore-Originals $State 'registry'
    if (-not $Values) { return }
    foreach ($each in $Values.GetEnumerator()) {
        $key, $name = Split-RegistryName $each.Key
        $found = Get-RegistryValue $key $name
        if ($null -ne $found -and (Get-RegistryType $key $name) -notin 'REG_DWORD', 'REG_SZ') {
            Deny-Request "$($each.Key) is neither a DWORD nor a plain string, so it could not be put back"
        }
        # Windows PowerShell would pass these to reg.exe as something else.
        if ("$found" -match '"|\\$') {
            Deny-Request "$($each.Key) holds a quote or ends in a backslash, so it could not be put back"
        }
        # Windows passes over a value of another type than it expects.
        if ($null -ne $found -and $found -isnot [string] -and $each.Value -is [string]) {
            Deny-Request "$($each.Key) is a DWORD, so give it a number such as 0, 1 or 0xffffffff"
        }
        $value = if ($found -is [string]) { "$($each.Value)" } else { $each.Value }
        $null = Set-Setting $State 'registry' $key $name $value
    }
}

function Get-RegistryType([string]$Key, [string]$Name) {
    $listed = (Invoke-Program reg.exe 'query', "HKLM\$Key", '/v', $Name).Output
    if ("$listed" -cmatch '\s(REG_[A-Z_]+)(\s|$)') { $Matches[1] }
}

function Read-RegistryFacts($State, $Request) {
    $facts = @{}
    foreach ($fact in @($Request['settings']) -like 'registry.*') {
        $key, $name = Split-RegistryName $fact.Substring('registry.'.Length)
        $value = Get-RegistryValue $key $name
        # A study cannot tell a number from its digits.
        if ($value -is [string] -and $value -match '^(0|[1-9][0-9]{0,9})$') { $value = [long]$value }
        $facts[$fact] = if ($value -is [array]) { "$value" } else { $value }
    }
    $facts
}
