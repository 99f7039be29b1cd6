"""fio's options as tool-neutral parameters, and the rest of them in one spelling."""

import math
import re
from collections.abc import Mapping

from patchlab_analysis.readers.numbers import multiplier
from patchlab_analysis.results import Scalar

Options = Mapping[str, str]


def _pairs(text: str) -> dict[str, str]:
    return {name: value or "0" for name, _, value in (word.partition("=") for word in text.split())}


ALIASES = _pairs("""
    readwrite=rw blocksize=bs blockalign=ba blocksize_range=bsrange blocksize_unaligned=bs_unaligned
    iodepth_batch_submit=iodepth_batch iodepth_batch_complete=iodepth_batch_complete_min io_limit=io_size
    fill_fs=fill_device fileoffset=offset nr_files=nrfiles timeout=runtime iomem=mem ratemin=rate_min
    ratecycle=rate_cycle wait_for_previous=stonewall disable_bw=disable_bw_measurement ss=steadystate
    ss_dur=steadystate_duration ss_ramp=steadystate_ramp_time
""")
# A bare name's default is 0. For an option that is not here, such as cpus_allowed, 0 may mean something.
OTHER_DEFAULTS = _pairs("""
    randrepeat=1 rw_sequencer=sequential iodepth_batch=1 iodepth_batch_complete_min=1 io_submit_mode=inline
    random_generator=tausworthe random_distribution=random percentage_random=100 nrfiles=1 fallocate=native
    file_service_type=roundrobin fadvise_hint=1 loops=1 mem=malloc do_verify=1 verify_state_save=1 stats=1
    trim_verify_zero=1 replay_scale=1 replay_time_scale=100 thinktime_blocks=1 thinktime_blocks_type=complete
    rate_process=linear rate_cycle=1000 latency_percentile=100 invalidate=1 create_serialize=1 create_fsync=1
    exit_what=group bwavgtime=500 iopsavgtime=500 log_entries=1024 scramble_buffers=1 clat_percentiles=1
    buffer_compress_chunk=512 dedupe_mode=repeat dedupe_working_set_percentage=5 hugepage-size=2097152
    serialize_overlap fill_device file_append offset offset_increment offset_align number_ios allrandrepeat
    write_barrier atomic overwrite startdelay runtime verify verify_fatal verify_dump verify_async
    experimental_verify verify_state_load trim_percentage read_iolog_chunked replay_no_stall zonesize
    zonecapacity zonerange zoneskip read_beyond_wp max_open_zones job_max_open_zones ignore_zone_limits
    lockmem nice thinktime thinktime_spin thinktime_iotime rate_ignore_thinktime latency_run create_on_open
    create_only pre_read end_fsync fsync_on_close unlink_each_loop log_avg_msec log_hist_msec
    log_hist_coarseness log_max_value log_offset log_prio log_store_compressed log_unix_epoch
    log_alternate_epoch block_error_percentiles dedupe_global lat_percentiles slat_percentiles gtod_reduce
    disable_lat disable_clat disable_slat disable_bw_measurement cgroup_nodelete flow_id flow flow_sleep
    steadystate_duration steadystate_ramp_time ramp_time rate_min rate_iops_min latency_target lockfile
    zonemode continue_on_error fixedbufs registerfiles sqthread_poll
""")
# These name things, choose the target, shape the report, or act after the run. A seed picks another sample
# of the same load. fio adds the last two for each client.
HARMLESS = _pairs("""
    name description filename directory filename_format unique_filename allow_file_create allow_mounted_write
    group_reporting new_group unified_rw_reporting percentile_list significant_figures disk_util kb_base
    unit_base per_job_logs error_dump exitall_on_error unlink randseed hostname port
""").keys()
IN_PARAMETERS = _pairs("""
    rw rwmixread bs bsrange bssplit iodepth numjobs direct sync hipri ioengine size rate rate_iops fsync
    fdatasync
""").keys()
# The unit of a bare number, in seconds.
TIME_UNITS = {
    **dict.fromkeys(
        ("runtime", "ramp_time", "startdelay", "steadystate_duration", "steadystate_ramp_time"), 1
    ),
    **dict.fromkeys(("thinktime", "thinktime_spin", "latency_target", "latency_window", "max_latency"), 1e-6),
}
DEFAULTS = {
    "rw": "read",
    "bs": "4096",
    "iodepth": "1",
    "numjobs": "1",
    "direct": "0",
    "sync": "0",
    "hipri": "0",
}
SYNCHRONOUS_ENGINES = {"sync", "psync", "pvsync", "pvsync2", "mmap"}
SIZE = re.compile(
    r"0x(?P<hex>[\da-f]{1,16}).*|(?P<whole>\d{1,20})(?:(?P<prefix>[kmgtp])(?P<ib>ib)?)?.*", re.I
)
PLAIN_SIZE = re.compile(r"0x[\da-f]+|\d+(?:\.\d+)? ?[kmgtp]?i?b?", re.IGNORECASE)
QUANTITY = re.compile(r"(?<![\w.])(?:0x[\da-f]{1,16}|\d{1,20}(?:\.\d{1,9})?[kmgtp]?i?b?)(?![\w.])", re.I)
DURATION = re.compile(r"(\d{1,12})(us|usec|ms|msec|s|sec|m|min|h|d|)", re.IGNORECASE)
SECONDS = {"us": 1e-6, "usec": 1e-6, "ms": 1e-3, "msec": 1e-3, "m": 60, "min": 60, "h": 3600, "d": 86400}


def effective(*layers: Options, defaults: Options = DEFAULTS) -> dict[str, str]:
    """Later layers override earlier ones, under any of an option's names."""
    options = dict(defaults)
    for layer in layers:
        for name, value in layer.items():
            if name == "buffered":
                options["direct"] = "0" if is_on(value) else "1"
            elif name == "filename" and name in options:  # A job's files are added to the global ones.
                options[name] += f":{value}"
            elif name == "rwmixwrite" and (percent := _count(value)) is not None:
                options["rwmixread"] = str(100 - percent)
            else:
                options[ALIASES.get(name, name)] = value
    return options


def is_on(value: str) -> bool:
    return value.lower() not in ("0", "none", "false")  # A bare flag has an empty value.


def seconds(value: str, unit: float = 1) -> float | None:
    match = DURATION.fullmatch(value)
    return int(match[1]) * (SECONDS.get(match[2].lower(), 1) if match[2] else unit) if match else None


def parameters(options: Options) -> dict[str, Scalar]:
    """Only what `options` state."""
    found = _access(options) if "rw" in options else {}
    found["block_size"] = _block_size(options)
    found["queue_depth"] = _count(options.get("iodepth", ""))
    found["threads"] = _count(options.get("numjobs", ""))
    for name, option in (("direct", "direct"), ("write_through", "sync"), ("polled", "hipri")):
        found[name] = is_on(options[option]) if option in options else None
    found["engine"] = options.get("ioengine")
    found["target"] = (options.get("filename") or options.get("directory") or "").replace("\\:", ":")
    for name in ("size", "rate", "rate_iops", "fsync", "fdatasync"):
        if name in options:
            found[name] = size_of(options[name], options) or None
    return {name: value for name, value in found.items() if value is not None and value != ""}


def others(options: Options) -> dict[str, Scalar]:
    """All that `parameters` does not show, and that could change a figure."""
    found: dict[str, Scalar] = {}
    for name, value in options.items():
        if name not in HARMLESS and name not in IN_PARAMETERS:
            time = seconds(value, TIME_UNITS[name]) if name in TIME_UNITS else None
            spelt = f"{time:.12g}s" if time else "0" if time == 0 else _spelt(value, options)
            if spelt != OTHER_DEFAULTS.get(name):
                found[name] = "1" if name.startswith("write_") and name.endswith("log") else spelt  # A path.
    files = len(re.split(r"(?<!\\):", options.get("filename", "")))
    hidden: dict[str, Scalar] = {
        "files": files > 1 and files,
        "rw offset": ":" in options["rw"] and _spelt(options["rw"].partition(":")[2], options),
        "sync": options["sync"] == "dsync" and "dsync",
    }
    return found | {name: value for name, value in hidden.items() if value}


def in_one_spelling(name: str, value: Scalar) -> Scalar:
    """A parameter for comparing. Where fio takes a list or a range of sizes, it is shown as it was typed."""
    if name not in ("block_size", "size", "rate", "rate_iops") or not isinstance(value, str):
        return value
    spelt = _spelt(value if "/" in value else value.replace(":", "-"), {})
    return int(spelt) if spelt.isdecimal() and len(spelt) < 30 else spelt


def directions(mode: str) -> list[int]:
    """The places, among reads, writes and trims, of those that a job with this `rw` does."""
    return {"read": [0], "write": [1], "trim": [2]}.get(mode.removeprefix("rand"), [0, 1])


def by_direction(value: str) -> list[str]:
    """An option's value for reads, writes and trims. The last that is given repeats."""
    parts = value.split(",")
    return (parts + parts[-1:] * 2)[:3]


def block_ranges(stated: Mapping[str, Scalar]) -> list[tuple[int, int]]:
    """The smallest and the largest block of a job with these parameters, for each direction that it uses."""
    reads, writes, trims = by_direction(str(stated.get("block_size")))
    alone: dict[Scalar, list[str]] = {
        100: [reads],
        0: [trims if stated.get("operation") == "trim" else writes],
    }
    sizes = [
        [_count(entry.partition("/")[0]) or 0 for entry in re.split("[:-]", part or DEFAULTS["bs"])]
        for part in alone.get(stated.get("read_percent"), [reads, writes])
    ]
    return [(min(each), max(each)) for each in sizes] if all(map(all, sizes)) else []


def _spelt(value: str, options: Options) -> str:
    """With sizes in bytes, and one value where reads, writes and trims are given the same."""

    def plain(match: re.Match[str]) -> str:
        is_size = any(map(str.isalpha, match[0]))
        return str(size_of(match[0], options)) if is_size else repr(float(match[0])).removesuffix(".0")

    parts = QUANTITY.sub(plain, {"": "1", "none": "0"}.get(value, value)).split(",")
    return parts[0] if len(set(parts)) == 1 else ",".join(parts)


def _access(options: Options) -> dict[str, Scalar]:
    mode = options["rw"].partition(":")[0].strip().lower()
    kind = mode.removeprefix("rand")
    if kind not in ("read", "write", "rw", "readwrite", "trim", "trimwrite"):
        return {"pattern": mode}
    access: dict[str, Scalar] = {"pattern": "sequential" if kind == mode else "random"}
    if kind != mode and (share := _spelt(options.get("percentage_random", "100"), options)) != "100":
        access["pattern"] = "sequential" if share == "0" else f"{share}% random"
    if kind in ("rw", "readwrite"):
        access["read_percent"] = _count(options.get("rwmixread", "50"))
    else:
        access["read_percent"] = 100 if kind == "read" else 0
    if kind.startswith("trim"):
        access["operation"] = kind
    return access


def _block_size(options: Options) -> Scalar:
    """Bytes, or fio's own words where the size varies."""
    if varying := options.get("bssplit") or options.get("bsrange"):
        return varying
    sizes = {size_of(part, options) for part in options.get("bs", "").split(",") if part}
    return sizes.pop() if len(sizes) == 1 else options.get("bs")


def size_of(value: str, options: Options) -> int | str:
    """As fio reads it: `1.5m` and `4 k` end at the point and the space. Other forms stay as they are."""
    value = value.strip()
    if value.startswith("(") and value.endswith(")"):
        factors = [size_of(factor, options) for factor in value[1:-1].split("*") if "." not in factor]
        whole = [factor for factor in factors if isinstance(factor, int)]
        return math.prod(whole) if len(whole) == value.count("*") + 1 < 10 else value
    if not (PLAIN_SIZE.fullmatch(value) and (match := SIZE.fullmatch(value))):
        return value
    if match["hex"]:
        return int(match["hex"], 16)
    # fio has it backwards unless kb_base=1000: in an option, 4k is 4096 and 4KiB is 4000.
    binary = bool(match["ib"]) == (options.get("kb_base") == "1000")
    return int(match["whole"]) * multiplier(match["prefix"] or "", 1024 if binary else 1000)


def _count(value: str) -> int | None:
    count = size_of(value, {})
    return count if isinstance(count, int) else None
