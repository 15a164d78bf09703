"""Check the values of a run's ``config.json``, which users edit."""

import math
from collections.abc import Callable, Mapping
from typing import Any

_LARGEST_COUNT = 999_999


def _count(value: Any) -> bool:
    return type(value) is int and 0 <= value <= _LARGEST_COUNT


def _number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value) and value >= 0


def _list_of(is_valid: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list | tuple) and all(map(is_valid, value))


def _table_of(is_valid: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(map(is_valid, value.values()))


_EXPECTED: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "rate": ("a whole number from 1000 up", lambda value: _count(value) and value >= 1000),
    "hop": ("a whole number above 0", lambda value: _count(value) and value > 0),
    "edge": ("a whole number", _count),
    "context": ("two whole numbers", lambda value: _list_of(_count)(value) and len(value) == 2),
    "labels": ("a list of names", _list_of(lambda value: isinstance(value, str))),
    "scale": ("a number", _number),
    "peak": ("a number", _number),
    "thresholds": ("names with numbers", _table_of(_number)),
    "rules": ("names with numbers", _table_of(_number)),
    "test_notes": ("names with lists of keys", _table_of(_list_of(_count))),
}


def fault(config: Mapping[str, Any], needed: tuple[str, ...]) -> str | None:
    """What is wrong with the first value that cannot be used, if any."""
    for name, (expected, is_valid) in _EXPECTED.items():
        if name in config and not is_valid(config[name]):
            return f'"{name}" must be {expected}'
    return next((f'"{name}" is missing' for name in needed if name not in config), None)
