# A job's working folder, which holds its files and scratch data, and the names of its target.

function New-Workspace([string]$State, $Job, $Target) {
    if ($Job.os -ne 'windows') { throw "the job was rendered for $($Job.os), and this host runs Windows" }
    if ($Job.needs -ne 'nothing' -and -not $Target) { throw 'the job needs a device, and was given none' }
    if ($Target -and $Target.Size -lt $Job.extent) {
        throw "the job needs $($Job.extent) bytes of its target, which has only $($Target.Size)"
    }
    $parent = if ($Job.needs -eq 'either' -and $Target.Directory) { $Target.Directory } else { $State }
    Remove-Workspace (Join-Path $parent 'job')
    New-EmptyFolder (Join-Path $parent 'job')
}

function Write-Workspace([string]$Work, $Job, $Target) {
    foreach ($file in $Job.files.GetEnumerator()) {
        if ($file.Key -match '[\\/:]|^(\.+|target)$') { throw "the job's file '$($file.Key)' is not a plain name" }
        $text, $encoding = $file.Value, (New-Object Text.UTF8Encoding ($file.Key -like '*.ps1'))
        if ($Job.needs -eq 'target') {
            $named = "filename=$(ConvertTo-FioPath $Target.Path)".Replace('$', '$$')
            # fio opens files by their names in the system's code page.
            $text, $encoding = ($text -replace '(?m)^filename=[^\r\n]*', $named), [Text.Encoding]::Default
        }
        [IO.File]::WriteAllText((Join-Path $Work $file.Key), $text, $encoding)
    }
    if ($Job.needs -ne 'either') { return }
    # fio knows a drive only by this spelling, and takes a link to it for a file.
    $Job.environment['PATCHLAB_TARGET'] = $Target.Path
    $link = Join-Path $Work 'target'
    # A hard link needs no privilege, but cannot point to a drive.
    $null = if ($Target.Raw) { Invoke-Program cmd.exe '/d', '/c', 'mklink', $link, $Target.Path }
    else { Invoke-Program fsutil.exe 'hardlink', 'create', $link, $Target.Path }
}

function Get-JobCommand([string]$State, $Job, [string[]]$Words, $Target, [string]$Work) {
    $argv = @(Resolve-JobProgram $State $Words[0] $Work) + @($Words | Select-Object -Skip 1)
    if ($Job.needs -eq 'target' -and $Words[0] -eq 'diskspd') { $argv[-1] = $Target.ForDiskSpd }
    $argv
}

function Resolve-JobProgram([string]$State, [string]$Name, [string]$Work) {
    if ($Name -in 'fio', 'diskspd') { return Get-PinnedProgram $State $Name }
    if ($Work) {
        $own = [IO.Path]::Combine($Work, $Name)
        if ([IO.File]::Exists($own)) { return [IO.Path]::GetFullPath($own) }
    }
    foreach ($found in Get-Command ([WildcardPattern]::Escape($Name)) -CommandType Application -ErrorAction Ignore) {
        return $found.Path
    }
    throw "$Name is not installed"
}

function ConvertTo-FioPath([string]$Path) {
    # fio ends a line at a comment sign and expands variables, so it would open another file.
    if ($Path -match '[#;$]') { throw "fio cannot take a path that holds '$($Matches[0])': $Path" }
    $Path.Replace(':', '\:')
}

function Read-FioJob([string]$Path) {
    $text = [IO.File]::ReadAllText($Path)
    # Warnings may come before it and after it.
    if ($text -notmatch '(?ms)^\{.*^\}') { throw "fio printed no result: $(Get-Ending $text)" }
    (ConvertFrom-Json $Matches[0]).jobs[0]
}

# This follows no link either, and is far quicker than Remove-Folder with many files. A killed program, or a
# virus scanner, holds its files a moment longer.
function Remove-Workspace([string]$Work) {
    foreach ($attempt in 1..20) {
        try { return [IO.Directory]::Delete($Work, $true) }
        catch [IO.DirectoryNotFoundException] { return }
        catch { Start-Sleep -Milliseconds 250 }
    }
}
