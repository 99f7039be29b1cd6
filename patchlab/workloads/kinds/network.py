"""The network between a host and its peer."""

from collections.abc import Collection
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from patchlab.config.typed import ANY_CASE
from patchlab.workloads.job import Job
from patchlab.workloads.kind import BaseWorkload, Count, Duration, Load, Many, Setting
from patchlab.workloads.serving import served_job
from patchlab_analysis.results import Scalar


class Network(BaseWorkload):
    """TCP: throughput by iperf3, and the round trip of a small message by sockperf."""

    kind: Literal["network"]
    test: Many[Annotated[Literal["throughput", "latency"], ANY_CASE]]
    direction: Annotated[Literal["receive", "send"], ANY_CASE] = "receive"
    """For `throughput`, what the host does."""
    streams: Annotated[Count, Field(le=128)] = 1
    """For `throughput`."""
    warmup: Duration = 2
    runtime: Duration = 10

    axes: ClassVar = {"test": str}
    runs_own_commands = False
    needs_peer = True

    @property
    def needs_device(self) -> bool:
        return False

    def loads(self, name: str, tools: Collection[str]) -> list[Load]:
        loads = []
        for label, each in self.points(name):
            stated: dict[str, Scalar] = {"test": each.test[0], "matrix": name}
            if each.test == ["latency"]:
                loads.append(Load(label, "sockperf", each, "lat_mean_ns", "lower", stated))
            else:
                stated |= {"direction": self.direction, "streams": self.streams}
                loads.append(Load(label, "iperf3", each, "bits_per_s", "higher", stated))
        return loads

    def render(self, tool: str, setting: Setting) -> Job:
        values = {"clients": self.streams, "sends": self.direction == "send"}
        return served_job(setting, tool, tool, 1, (self.warmup, self.runtime), **values)
