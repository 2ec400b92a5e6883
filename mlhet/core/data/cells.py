"""What the text of one cell means: a number, a missing value or a word."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
    *("#NV", "#WERT!", "#ZAHL!", "#BEZUG!"),
)
MISSING = frozenset(
    {"", ".", "?", "<NA>", "\\N", "NULL", "null", "NaT", "-nan", *SPREADSHEET_ERRORS}
    | {"NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "Nan"}
    # As The Cancer Genome Atlas and cBioPortal write them.
    | {"[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Not Reported]", "[Unknown]"}
    | {"[Discrepancy]", "[Pending]"}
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


def any_number(text: str, marks: str = ".,") -> float:
    """The value under the first of these decimal marks that gives one; else NaN."""
    return next((value for mark in marks if (value := number(text, mark)) is not None), math.nan)


def is_number(text: str) -> bool:
    return not math.isnan(any_number(text))


def is_missing(text: str) -> bool:
    """Whether a cell in a column of numbers stands for no value."""
    return text in MISSING or text.lower() in NO_NUMBER


def has_two_readings(text: str) -> bool:
    """Whether its value hangs on the decimal mark, as that of 1,234 does."""
    return ("," in text or "." in text) and len({number(text, "."), number(text, ",")} - {None}) > 1


def proven_marks(texts: Iterable[str]) -> list[str]:
    """The decimal mark of each cell that is a number under only one: 0,5 but not 1,234."""
    readings = ((number(text, "."), number(text, ",")) for text in texts if "," in text or "." in text)
    return ["." if comma is None else "," for point, comma in readings if (point is None) != (comma is None)]


def tidy(name: str) -> str:
    """A name without what the eye cannot see: extra spaces, and how its accents are stored."""
    return " ".join((name if name.isascii() else unicodedata.normalize("NFC", name)).split())


def spell(value: float | np.generic) -> str:
    """A number in the fewest digits that its own type needs: 0.7 for a float32, and 1 for 1.0."""
    if value != value:
        return ""
    text = str(value).removesuffix(".0")
    if isinstance(value, np.float32) and "e+" in text:  # which turns to an exponent at a million
        text = str(float(text)).removesuffix(".0")
    return "0" if text == "-0" else text
