"""Python values as the words of a command line. The C++ parser judges them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import SupportsFloat, TypeAlias

Path: TypeAlias = str | os.PathLike[str]
Workload: TypeAlias = Path | Mapping[str, object]
# SupportsFloat takes in NumPy's scalars.
Value: TypeAlias = Path | SupportsFloat | Iterable[object] | None


def _text(value: object) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "tolist"):  # NumPy's and pandas's
        value = value.tolist()
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))  # a DataFrame's column turns to floats when a cell is missing
    if isinstance(value, range) and value and value.step > 0:
        return f"{value[0]}:{value[-1]}:{value.step}"
    if isinstance(value, Mapping):
        return ",".join(_pairs(value))
    if isinstance(value, Iterable):
        return ",".join(map(_text, value))
    return str(value)


def _pairs(mapping: Mapping[object, object]) -> list[str]:
    return [f"{key}={_text(value)}" for key, value in mapping.items()]


def _flags(name: str, value: Value) -> Iterator[str]:
    flag = "--" + (name if name.startswith("benchmark_") else name.replace("_", "-"))
    if isinstance(value, Mapping):
        texts = _pairs(value)
    elif isinstance(value, list | tuple) and any("=" in str(item) for item in value):
        texts = [_text(item) for item in value]  # each has commas of its own
    else:
        texts = [] if value is None else [_text(value)]
    for text in texts:
        if not text:  # the parser would take the next word for the value
            raise ValueError(f"{flag} has no value")
        yield f"{flag}={text}"


def command_words(operands: Iterable[Workload], options: Mapping[str, Value]) -> list[bytes]:
    names = []
    for operand in operands:
        if not isinstance(operand, str | os.PathLike | Mapping):
            raise TypeError(
                f"expected a name, a path or a layer's dict, not {type(operand).__name__}; "
                "give several as separate arguments"
            )
        names.append(_text(operand))
    flags = [flag for name, value in options.items() for flag in _flags(name, value)]
    looks_like_flag = any(name.startswith("-") for name in names)
    return [os.fsencode(w) for w in ([*flags, "--", *names] if looks_like_flag else names + flags)]
