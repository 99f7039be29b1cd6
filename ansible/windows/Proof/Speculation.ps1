# The kernel's own account of its protections. The registry holds only a wish for the next boot.

$KernelQuery = @'
using System.Runtime.InteropServices;
public static class PatchlabKernel {
    [DllImport("ntdll.dll")]
    public static extern int NtQuerySystemInformation(int informationClass, out ulong flags, int size, out int written);
}
'@
$InformationClasses = @{ KvaShadow = 196; SpeculationControl = 201; SpeculationControl2 = 201 }
$InertTexts = @{ 'Not affected' = 'the CPU is not affected'; 'Vulnerable: no microcode' = 'the CPU lacks the microcode' }

# Gives $null for a kernel without the fix, which does not know the class.
function Get-KernelFlags([string]$Class) {
    if (-not ('PatchlabKernel' -as [type])) { Add-Type -TypeDefinition $KernelQuery }
    $flags = [uint64]0
    $written = 0
    # The second word of the answer, which only newer kernels have.
    $size = if ($Class -eq 'SpeculationControl2') { 8 } else { 4 }
    $status = [PatchlabKernel]::NtQuerySystemInformation($InformationClasses[$Class], [ref]$flags, $size, [ref]$written)
    if ($status -in 0xC0000002, 0xC0000003 -or ($size -eq 8 -and $status -eq 0xC0000004)) { return $null }
    if ($status) { throw ('the kernel answered the query for {0} with 0x{1:X8}' -f $Class, $status) }
    [uint32]($flags -shr 8 * ($size - 4))
}

function Read-SpeculationFacts($State, $Request) {
    $shadow = Get-KernelFlags KvaShadow
    $control = Get-KernelFlags SpeculationControl
    $override = 'FeatureSettingsOverride', 'FeatureSettingsOverrideMask' | ForEach-Object { "$(Get-RegistryValue $MemoryKey $_)" }
    $facts = @{
        'vulnerability.meltdown' = Format-Meltdown $shadow
        'vulnerability.spectre_v2' = Format-Spectre $control
        'vulnerability.kva_shadow_flags' = Format-Flags $shadow
        'vulnerability.speculation_flags' = Format-Flags $control
        'vulnerability.registry_switch' = if (-join $override) { $override -join '/' } else { $null }
    }
    foreach ($row in (Get-Switches $Request).GetEnumerator()) {
        $name, $bits = $row.Key, $row.Value.windows
        $flags = Get-KernelFlags $bits.query
        $facts["mitigation.$name"] = $on = ($flags -band $bits.flag) -eq $bits.flag
        $why = $InertTexts["$($facts["vulnerability.$name"])"]
        if ($row.Value['switched'] -and $why -and -not $on) { $facts["boot.inert.$name"] = $why }
    }
    $facts
}

function Format-Meltdown($Flags) {
    if ($null -eq $Flags) { 'Vulnerable: not patched' }
    elseif (($Flags -band 0xD) -eq 0xD) { 'Mitigation: KVA shadow, PCID' }
    elseif ($Flags -band 0x1) { 'Mitigation: KVA shadow' }
    # 0x10, "required", has a meaning only with 0x20.
    elseif (($Flags -band 0x30) -eq 0x20) { 'Not affected' }
    else { 'Vulnerable: switched off' }
}

function Format-Spectre($Flags) {
    if ($null -eq $Flags) { 'Vulnerable: not patched' }
    elseif (($Flags -band 0x4001) -eq 0x4001) { 'Mitigation: retpoline' }
    elseif ($Flags -band 0x1) { 'Mitigation: microcode' }
    elseif (($Flags -band 0x4) -or -not ($Flags -band 0x18)) { 'Vulnerable: no microcode' }
    else { 'Vulnerable: switched off' }
}

function Format-Flags($Flags) {
    if ($null -eq $Flags) { $null } else { '0x{0:x}' -f $Flags }
}
