"""Strict JSON: what is undefined or infinite is null."""

import dataclasses
import json
import math
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from mlhet.core.result import Estimate
from mlhet.version import __version__
from mlhet.views.report import Report


def to_json(report: Report, options: Mapping[str, Any]) -> str:
    document = {**report.data, "understood": report.understood, "verdict": report.verdict}
    # A script that reads only the notes must not miss a caution.
    document |= {"cautions": report.cautions, "notes": [*report.cautions, *report.notes]}
    document.setdefault("seed", options.get("seed"))
    document |= {"version": __version__, "options": options}
    return json.dumps(_strict(document), indent=2, allow_nan=False) + "\n"


def _strict(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Estimate) and value.se is None:
            del fields["se"]
        return _strict(fields)
    if hasattr(value, "tolist"):
        return _strict(value.tolist())
    return [_strict(item) for item in value]
