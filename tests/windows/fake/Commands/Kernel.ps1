# The kernel settles its protections at boot, from its patch level, the registry and the microcode.

# Its name puts it after the step that finishes updates.
function Resume-FakeWithKernel {
    $machine = Get-FakeState machine
    $build, $ubr = Get-FakeLevel
    $key = 'SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management'
    $mask = (Get-FakeValue $key FeatureSettingsOverrideMask) -band 3
    $default = $machine.server ? ($build -lt 17763 ? 3 : 1) : 0
    $off = ((Get-FakeValue $key FeatureSettingsOverride) -band $mask) -bor ($default -band -bnot $mask)
    $answers = @{ 196 = '-1073741821 0'; 201 = '-1073741821 0' }
    if ($ubr -ge @{ 14393 = 2007; 16299 = 192 }[$build]) {
        $shadow = -not $machine.meltdown_affected ? 0x20 : ($off -band 2) ? 0x30 : 0x3D
        $control = ($machine.microcode ? 0x18 : 0x4) + (($off -band 1) ? 0x2 : [int]$machine.microcode)
        if ($machine.microcode -and ((Get-FakeValue $key FeatureSettingsOverride) -band 8)) { $control += 0x700 }
        $answers = @{ 196 = "0 $shadow"; 201 = "0 $control" }
    }
    foreach ($class in $answers.Keys) { [IO.File]::WriteAllText((Get-FakePath "kernel-$class"), $answers[$class]) }
}

# The agent's own C# is compiled, with a body in place of each import from a library of Windows.
function Add-Type {
    $body = @'
public static int NtQuerySystemInformation($1) {
    var answer = System.IO.File.ReadAllText(System.Environment.GetEnvironmentVariable("FAKE_WINDOWS") + "/kernel-" + informationClass).Split(' ');
    flags = ulong.Parse(answer[1]);
    written = 4;
    return size == 4 ? int.Parse(answer[0]) : unchecked((int)0xC0000004);
}
'@
    $opener = @'
static SafeFileHandle CreateFile($1) {
    try { return File.OpenHandle(path, FileMode.Open, FileAccess.Read, (FileShare)share); }
    catch (IOException) { return new SafeFileHandle(new IntPtr(-1), false); }
}
'@
    if ("$args" -match 'kernel32\.dll') {
        $import = '\[DllImport\("kernel32.*\s*static extern SafeFileHandle CreateFile\((.*?)\);'
        return Microsoft.PowerShell.Utility\Add-Type -TypeDefinition ($args[-1] -replace $import, $opener)
    }
    if ("$args" -notmatch 'ntdll\.dll') { return Microsoft.PowerShell.Utility\Add-Type @args }
    $import = '\[DllImport\("ntdll\.dll"\)\]\s*public static extern int NtQuerySystemInformation\((.*?)\);'
    Microsoft.PowerShell.Utility\Add-Type -TypeDefinition ($args[-1] -replace $import, $body)
}
