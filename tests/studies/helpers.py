from patchlab.inventory import Host

ARMS = """\
baseline: old
arms:
  old: {}
  new: {}
"""
DEVICES = "devices:\n  nvme: {}\n"
WORKLOADS = "workloads:\n  load: {block_size: 4k, runtime: 9s}\n"


def _generations(first, later, count):
    """Each anchor uses the one before it, in place of `@`."""
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {later}\n".replace("@", f"*a{n}") for n in range(count)
    )


# YAML that expands without bound, and words of its refusal.
ENDLESS = {
    "aliases": (_generations("[x, x]", "[@, @, @]", 25), "limit of 100,000 values"),
    "merges": (_generations("{x: y}", "{<<: [@, @, @, @, @, @]}", 14), "limit of 100,000 values"),
    "long keys": (
        _generations(f"{{? {'k' * 9999} : y}}", "[@, @, @, @, @, @]", 4),
        "limit of 100,000 values",
    ),
    "recursion": ("a: &a [*a]\n", "*a is inside its own anchor"),
    "recursive merge": ("a: &a {b: {<<: *a}}\n", "*a is inside its own anchor"),
    "nesting": ("a: " + "[" * 600, "limit of 30 levels"),
    "nested aliases": (_generations("[x]", "[@]", 40), "limit of 30 levels"),
}


def text(arms=ARMS, devices=DEVICES, workloads=WORKLOADS, rest="rounds: 4\n"):
    """A study. By default `arms` takes lines 1 to 4, `devices` 5 and 6, and `workloads` 7 and 8."""
    return arms + devices + workloads + rest


def arms(old="{}", new="{}"):
    return f"baseline: old\narms:\n  old: {old}\n  new: {new}\n"


def devices(**entries):
    return "devices:\n" + "".join(f"  {name}: {entry}\n" for name, entry in entries.items())


def workloads(**entries):
    return "workloads:\n" + "".join(f"  {name}: {entry}\n" for name, entry in entries.items())


def drive(serial, **more):
    return {"serial": serial, "erasable": True, "size": "100GiB", "write_rate": "1GiB"} | more


def host(**changes):
    disks = {"nvme": drive("N1"), "hdd": drive("H1"), "scratch": {"directory": "/var/tmp"}}
    return Host(**{"name": "bench", "boot_time": 95, "reimage_time": 600, "disks": disks} | changes)


def imaged(slots, **changes):
    disks = [{"serial": f"SYSTEM{number}", "erasable": True} for number in range(slots)]
    return host(**{"power": "redfish", "mac": "52:54:00:00:00:01", "slots": disks} | changes)
