# Every reason not to use a drive. What cannot be checked counts as a reason.

$OurVolumeLabel = 'patchlab'
# The same word in hexadecimal. It starts the GUID of a disk that we partitioned, which shows even offline.
$OurDiskGuid = '{70617463-686c-6162-'
$ReservedPartition = '{e3c9e316-0b5c-4db8-817d-f92df00215ae}'

function Test-DeviceWritten($Spec) { [bool]($Spec.written -or $Spec.steps -or $Spec.filesystem -ne 'raw') }

# The planner's refusals are repeated, since a plan can be edited.
function Assert-DriveUsable($Device, $Disk, [switch]$BeforePurge) {
    $reason = try { Get-DriveObjection $Device $Disk $BeforePurge | Select-Object -First 1 }
    catch { "cannot be checked: $($_.Exception.Message)" }
    if ($reason) { Deny-Request "$(Get-DriveName $Disk) $reason" }
}

# The gravest comes first.
function Get-DriveObjection($Device, $Disk, [bool]$BeforePurge) {
    $spec = $Device.Spec
    $writes = Test-DeviceWritten $spec
    if ($Disk.IsBoot -or $Disk.IsSystem -or $Disk.BootFromDisk) { 'is the system disk' }
    foreach ($slot in $spec.slots) { if (Test-DriveMatch $Disk $slot) { 'is a boot slot' } }
    if ($Disk.IsClustered) { 'belongs to a cluster' }
    if ($writes -and $spec.drives[0].erasable -ne $true) { "is not marked erasable, and device '$($Device.Name)' would write it" }
    foreach ($kept in $spec['kept']) {
        if ($writes -and (Test-DriveMatch $Disk $kept)) { "is also the disk '$($kept.name)', which is not marked erasable" }
    }
    # Windows Server keeps a new disk offline and read-only until it is told otherwise.
    if ($writes -and $Disk.IsReadOnly -and -not $Disk.IsOffline) { "is read-only, and device '$($Device.Name)' would write it" }
    # An offline disk shows no labels, and the deploy environment will read them.
    if ($BeforePurge -and $Disk.IsOffline) { return }
    foreach ($partition in Get-DrivePartition $Disk) { Get-PartitionObjection $Disk $partition $writes }
    foreach ($role in Get-DriveSignature $Disk) { "is signed as $role. If that is stale, remove it with wipefs, from Linux" }
    Get-SharingObjection $Disk
}

# A virtual machine or a benchmark can use a drive that has no volume. Windows' own services open one briefly.
function Get-SharingObjection($Disk) {
    foreach ($attempt in 1..20) {
        try { return (Open-Drive $Disk 'None').Dispose() }
        catch [IO.IOException] { Start-Sleep -Milliseconds 250 }
    }
    'cannot be opened exclusively. Close the program that has it open'
}

# Windows mounts every volume that it can read, so being mounted says nothing of whose a volume is.
function Get-PartitionObjection($Disk, $Partition, [bool]$Writes) {
    $roots = @(Get-PartitionRoot $Partition)
    foreach ($pagefile in Get-CimInstance -ClassName Win32_PageFileUsage) {
        if ($roots | Where-Object { $pagefile.Name.StartsWith($_, 'OrdinalIgnoreCase') }) { "holds the page file $($pagefile.Name)" }
    }
    if ($Partition.GptType -eq $ReservedPartition -or (Test-OurPartition $Disk $Partition)) { return }
    $what = "partition $($Partition.PartitionNumber)$(if ($roots) { ", mounted at $($roots[0])" })"
    if ($Writes) { "holds data that patchlab did not write ($what). If that may go, remove it with Clear-Disk" }
    elseif (-not $Disk.IsOffline) { "is in use ($what). To have it read, take it offline" }
}

function Test-OurPartition($Disk, $Partition) {
    $volumes = @(Get-Volume -Partition $Partition -ErrorAction SilentlyContinue | Where-Object { $_.FileSystem })
    if ($volumes) { return $volumes[0].FileSystemLabel -ceq $OurVolumeLabel }
    # Offline, or a run ended before it made the file system. Another system's partition has another type.
    "$($Disk.Guid)".StartsWith($OurDiskGuid, 'OrdinalIgnoreCase') -and $Partition.Type -eq 'Basic'
}

function Get-DrivePartition($Disk) {
    if (-not $Disk.NumberOfPartitions) { return }
    $partitions = @(Get-Partition -Disk $Disk -ErrorAction Stop)
    if (-not $partitions) { throw 'its partitions are not listed' }
    $partitions
}

# Where a partition is mounted, such as E:\.
function Get-PartitionRoot($Partition) {
    $Partition.AccessPaths | Where-Object { $_ -and -not $_.StartsWith('\\?\') }
}

# With these on a whole disk, it can look empty to Windows. A negative offset counts from the end.
function Get-DriveSignature($Disk) {
    $span = 256KB
    $size = [long]$Disk.Size
    $text = [Text.Encoding]::GetEncoding('iso-8859-1')
    $first = $text.GetString((Read-DriveRange $Disk 0 $span))
    $last = $text.GetString((Read-DriveRange $Disk ($size - $span) $span))
    $signatures = @(
        @{ role = 'a RAID member'; magic = '\xfc\x4e\x2b\xa9'; at = 0, 4KB, (-8KB - $size % 4KB), (-64KB - $size % 64KB) }
        # Intel's RST and VROC, then SNIA's DDF in either byte order.
        @{ role = 'a RAID member'; magic = 'Intel Raid ISM Cfg Sig\. '; at = -2 * [int]$Disk.LogicalSectorSize }
        @{ role = 'a RAID member'; magic = '\xde\x11\xde\x11|\x11\xde\x11\xde'; at = -512, (-257 * 512) }
        @{ role = 'an LVM volume'; magic = 'LABELONE'; at = 0, 512, 1024, 1536 }
        @{ role = 'an encrypted volume'; magic = 'LUKS\xba\xbe|...-FVE-FS-'; at = 0 }
        @{ role = 'swap'; magic = 'SWAPSPACE2|S1SUSPEND'; at = 4086 }
        @{ role = 'a bcache device'; magic = '\xc6\x85\x73\xf6\x4e\x1a\x45\xca'; at = 4120 }
        @{ role = 'a Ceph store'; magic = 'bluestore block device'; at = 0 }
        @{ role = 'a member of a ZFS pool'; magic = '(.{1024})*?\x0c\xb1\xba\0{5}'; at = 128KB }
    )
    foreach ($signature in $signatures) {
        $found = $signature.at | Where-Object {
            $from = if ($_ -lt 0) { $last.Substring($span + $_) } else { $first.Substring($_) }
            $from -cmatch "(?s)^($($signature.magic))"
        } | Measure-Object
        if ($found.Count) { $signature.role }
    }
}
