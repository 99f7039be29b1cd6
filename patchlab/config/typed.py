"""Values that only a study's own keys take."""

import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, WithJsonSchema, WrapValidator
from pydantic_core.core_schema import ValidatorFunctionWrapHandler

from patchlab.config.values import Name, Seconds

T = TypeVar("T")


def _lower(word: object) -> object:
    return word.strip().lower() if isinstance(word, str) else word


def _empty_if_null(value: object) -> object:
    return {} if value is None else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def each_once(values: list[T]) -> list[T]:
    seen = set()
    for value in values:
        if repr(value) in seen:  # Not every value has a hash.
            raise ValueError(f"{value!r} is in the list twice")
        seen.add(repr(value))
    return values


def _label(name: str) -> str:
    if "/" in name or not name.isprintable() or name != name.strip():
        raise ValueError(f"{name!r} cannot be a name: leave out slashes, line breaks and outer spaces")
    return name


def refused_with(message: str) -> WrapValidator:
    """One message in place of one for each member of a union. It may show the `{value}`."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValueError:
            raise ValueError(message.format(value=value)) from None

    return WrapValidator(validate)


def _hours(value: object) -> float:
    text = re.sub(r"(?<=\d)$", "h", str(value).strip())
    try:
        return float(TypeAdapter(Seconds).validate_python(text)) / 3600
    except ValueError:
        raise ValueError(f"{value!r} is not a duration such as 8h or 90min") from None


def _change(value: object) -> float:
    text = str(value).replace("\N{MINUS SIGN}", "-").strip()
    try:
        if text.endswith("%"):
            return float(text[:-1]) / 100
    except ValueError:
        pass
    raise ValueError(f"{value!r} is not a change such as -20% or +3.5%")


ANY_CASE = BeforeValidator(_lower)
MAY_BE_BLANK = BeforeValidator(_empty_if_null)
SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})

Text = Annotated[str, SCALAR]
Prose = Annotated[str, BeforeValidator(lambda text: "" if text is None else text), SCALAR]
# Names are joined with slashes into a cell's id.
Label = Annotated[Name, AfterValidator(_label)]
Names = Annotated[
    list[Name], BeforeValidator(_as_list, json_schema_input_type=list[Text] | Text), AfterValidator(each_once)
]
Hours = Annotated[float, Field(gt=0), BeforeValidator(_hours), SCALAR]
Change = Annotated[
    float, Field(ge=-1, allow_inf_nan=False), BeforeValidator(_change), WithJsonSchema({"type": "string"})
]
