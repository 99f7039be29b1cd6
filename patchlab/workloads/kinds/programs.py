"""Established benchmarks of CPU and RAM, and real programs."""

from typing import Annotated, Literal

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from patchlab.workloads.kinds.common import BaseWorkload, Count, Duration, Many

CpuTest = Literal["compression", "vista-compression", "hashing", "encryption", "memory", "syscall"]
ApplicationTest = Literal["sqlite", "git-checkout", "unpack"]


def _one_message(value: object, handler: ValidatorFunctionWrapHandler) -> object:
    try:
        return handler(value)
    except ValueError:
        raise ValueError(f"{value!r} is neither a number of threads nor `all`") from None


Threads = Annotated[Count | Literal["all"], WrapValidator(_one_message)]


class Cpu(BaseWorkload):
    """CPU and RAM. WinSAT runs them if it is among the study's tools."""

    kind: Literal["cpu"]
    test: Many[CpuTest]
    threads: Many[Threads] = Field(default=[1])
    """A number, or `all` for one on each logical CPU."""
    runtime: Duration = 10

    @property
    def needs_device(self) -> bool:
        return False


class Application(BaseWorkload):
    """A real program on a device's file system, judged by its completion time."""

    kind: Literal["application"]
    test: Many[ApplicationTest]
    count: Count = 5000
    """Transactions for `sqlite`, files for the others."""
