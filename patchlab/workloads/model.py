"""One entry under a study's `workloads:`."""

import importlib
import pkgutil
from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Discriminator, GetPydanticSchema, Tag, ValidationError
from pydantic_core import PydanticCustomError

from patchlab.config.mistakes import suggest
from patchlab.workloads import kinds
from patchlab.workloads.kind import BaseWorkload

Tool = Literal["fio", "diskspd", "winsat"]
"""What a study can choose between. Every other tool follows from the workload."""

for _module in pkgutil.iter_modules(kinds.__path__):
    importlib.import_module(f"{kinds.__name__}.{_module.name}")

KINDS: dict[str, type[BaseWorkload]] = {
    get_args(model.model_fields["kind"].annotation)[0]: model
    for model in sorted(BaseWorkload.__subclasses__(), key=lambda model: model.__module__)
}


def _of_its_kind(value: object) -> object:
    """Validate here rather than in the union, which would put the kind into each error's location."""
    if isinstance(value, BaseWorkload):
        return value
    if not isinstance(value, dict):
        raise ValueError("a workload is a mapping, such as {pattern: random, block_size: 4k}")
    kind = _kind(value).lower()
    if kind not in KINDS:
        raise _error_at("kind", f"{kind!r} is no kind of workload. {suggest(kind, KINDS)}")
    if "kind" not in value:
        for key in value.keys() & {"test", "file", "command"}:
            fitting = " or ".join(name for name, model in KINDS.items() if key in model.model_fields)
            raise _error_at(key, f"`{key}` needs a `kind` beside it: {fitting}")
    return KINDS[kind].model_validate(value | {"kind": kind})


def _error_at(key: str, message: str) -> ValidationError:
    error = PydanticCustomError("workload_kind", "{message}", {"message": message})
    return ValidationError.from_exception_data("Workload", [{"type": error, "loc": (key,), "input": None}])


def _kind(workload: object) -> str:
    return str(workload.get("kind", "io") if isinstance(workload, dict) else getattr(workload, "kind", "io"))


_TAGGED: list[Any] = [Annotated[model, Tag(kind)] for kind, model in KINDS.items()]
_ANY_KIND: Any = Annotated[reduce(or_, _TAGGED), Discriminator(_kind), BeforeValidator(_of_its_kind)]

Workload = Annotated[BaseWorkload, GetPydanticSchema(lambda _, handler: handler.generate_schema(_ANY_KIND))]
