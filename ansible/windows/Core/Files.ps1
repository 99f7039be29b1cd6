# The path of a file from the controller's patch cache. Where the host lacks it, the action ends here, and
# the action plugin sends the file and calls again. So ask for every file before changing anything.
function Get-SuppliedFile([string]$State, [string]$Sha256, [string]$Name) {
    if ($Sha256 -notmatch '^[0-9a-f]{64}$') {
        Deny-Request "$Name has no valid SHA-256. Pin it with that of your copy."
    }
    $path = Join-Path (Join-Path $State 'files') $Sha256.ToLowerInvariant()
    if ((Test-Path -LiteralPath $path) -and (Get-Sha256 $path) -eq $Sha256) { return $path }
    $null = New-Item -ItemType Directory -Force -Path (Split-Path $path)
    $lack = New-Object IO.FileNotFoundException "$Name is not on the host"
    $lack.Data['wants'] = @{ name = $Name; sha256 = $Sha256.ToLowerInvariant(); path = $path }
    throw $lack
}

function Get-Sha256([string]$Path) {
    (Get-FileHash -LiteralPath $Path -Algorithm SHA256).Hash.ToLowerInvariant()
}

# Or a file. Unlike Remove-Item in Windows PowerShell, this follows no link that a job has made.
function Remove-Folder([string]$Path) {
    if (-not ($item = Get-Item -LiteralPath $Path -Force -ErrorAction Ignore)) { return }
    if (-not $item.Attributes.HasFlag([IO.FileAttributes]::ReparsePoint)) {
        if ($item.Attributes.HasFlag([IO.FileAttributes]::ReadOnly)) { $item.Attributes = 'Normal' }
        if ($item.PSIsContainer) { foreach ($each in $item.GetFileSystemInfos()) { Remove-Folder $each.FullName } }
    }
    $item.Delete()
}

function New-EmptyFolder([string]$Path) {
    Remove-Folder $Path
    (New-Item -ItemType Directory -Force -Path $Path).FullName
}
