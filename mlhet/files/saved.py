"""What the JSON files that mlhet reads back share: rules, models and results. Anyone may have edited them."""

import json
from pathlib import Path
from typing import Any

from mlhet.core.data.design import Variable
from mlhet.core.data.fields import numbers, require
from mlhet.core.data.options import user_path
from mlhet.core.errors import InputError, listing


def document_in(path: Path | str, noun: str, most_bytes: int) -> Any:
    """None if the file is nothing like JSON. `noun` is what it should be, such as "rule"."""
    try:
        with user_path(path).open("rb") as file:
            raw = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {noun} {path}: {error.strerror}.") from None
    if len(raw) > most_bytes:
        raise InputError(f"{path} is not a saved {noun}: it is over {most_bytes // 10**6} MB.")
    try:
        return json.loads(raw, object_pairs_hook=_without_repeats)
    except InputError as error:
        raise InputError(f"The {noun} {path} cannot be used: {error.message}.") from None
    except json.JSONDecodeError as error:
        if not error.doc.lstrip().startswith("{"):
            return None
        raise InputError(
            f"{path} is not a saved {noun}, or not valid JSON: at line {error.lineno}, column {error.colno}, "
            f"{error.msg[0].lower()}{error.msg[1:]}."
        ) from None
    except (ValueError, RecursionError):
        return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep only the last, and so drop half of a rule's question."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise InputError(f"it has '{listing([key])}' twice within one pair of braces")
        fields[key] = value
    return fields


def variable_fields(variable: Variable) -> dict[str, Any]:
    return {key: getattr(variable, key) for key in ("name", "levels", "codes", "percent")}


def variable_of(fields: dict[str, Any]) -> Variable:
    name, levels = fields["name"], fields["levels"]
    require(isinstance(name, str), "name")
    if levels is None:
        codes = numbers(fields, "codes", len(fields["codes"])).tolist() if "codes" in fields else []
        require(isinstance(percent := fields.get("percent", False), bool), "percent")
        return Variable(name, codes=tuple(codes), percent=percent)
    require(isinstance(levels, list) and all(isinstance(level, str) for level in levels), "levels")
    require(0 < len(set(levels)) == len(levels), "levels")
    return Variable(name, tuple(levels))
