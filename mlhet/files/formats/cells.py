"""What the text of one cell means: a number, a missing value or a word."""

import re
import unicodedata
from collections.abc import Iterable
from math import nan

SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
    *("#NV", "#WERT!", "#ZAHL!", "#BEZUG!"),
)
MISSING = frozenset(
    {"", ".", "?", "<NA>", "\\N", "NULL", "null", "NaT", "-nan", *SPREADSHEET_ERRORS}
    | {"NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "Nan"}
)
DASHES = frozenset({"-", "--", "---", "–", "—", "−"})
# Among measurements these stand for no value. Among names they are names: an arm may be "None".
NO_NUMBER = DASHES | {"none", "missing", "unknown", "nil", "null", "na", "n/a", "nd", "n.d.", "k.a."}
# A column with more different numbers than this is a measurement.
FEW_LEVELS = 10

_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'", "．": ".", "－": "-"}
)


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?P<group>[{thousands} '])\d{{3}}(?:(?P=group)\d{{3}})*)"
    return re.compile(
        rf"(?P<digits>[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+))"
        r"(?:[eE](?P<exponent>[+-]?\d+)|(?P<percent> ?%))?",
    )


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE | re.ASCII)
# Zero-padded or too long for a float: an identifier, whose spelling matters.
_CODE = re.compile(r"0\d+|\d{16,}")


def number(text: str, decimal: str) -> float | None:
    """The value of a cell under one decimal mark; None if it is no number that way."""
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    match = _NUMBER[decimal].fullmatch(text)
    if match is None:
        return float(text) if _INFINITY.fullmatch(text) else None
    if match["group"] and match["exponent"]:  # 1,226E-01 has a decimal comma
        return None
    digits = match["digits"].replace(match["group"] or " ", "").replace(decimal, ".")
    return float(f"{digits}e{-2 if match['percent'] else match['exponent'] or 0}")


def is_number(text: str) -> bool:
    return number(text, ".") is not None or number(text, ",") is not None


def is_missing(text: str) -> bool:
    """Whether a cell in a column of numbers stands for no value."""
    return text in MISSING or text.lower() in NO_NUMBER


def is_code(text: str) -> bool:
    return _CODE.fullmatch(text) is not None


def differ_by_final_zeros(texts: set[str]) -> bool:
    """Whether 1.1 and 1.10 both occur: one number, but two subjects if the column holds ids."""
    padded = (text.rstrip("0") for text in texts if text.endswith("0"))
    return any(
        short in texts and not short.lstrip("+-").isdigit() for short in padded if short[-1:].isdigit()
    )


def plain_number(text: str, decimal: str | None) -> float:
    """The value of a cell that needs no judgement. Any other raises ValueError."""
    if text in MISSING:
        return nan
    if "_" in text or (decimal != "." and "." in text):
        raise ValueError(text)
    return float(text.replace(",", ".") if decimal == "," else text)


def proven_marks(texts: Iterable[str]) -> list[str]:
    """The decimal mark of each cell that is a number under only one: 0,5 but not 1,234."""
    readings = ((number(text, "."), number(text, ",")) for text in texts if "," in text or "." in text)
    return ["." if comma is None else "," for point, comma in readings if (point is None) != (comma is None)]


def tidy(name: str) -> str:
    """A name without what the eye cannot see: extra spaces, and how its accents are stored."""
    return " ".join((name if name.isascii() else unicodedata.normalize("NFC", name)).split())


def spell(value: float) -> str:
    """A number as a label or a preview shows it."""
    return "" if value != value else repr(float(value) + 0.0).removesuffix(".0")
