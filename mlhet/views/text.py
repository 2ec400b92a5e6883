"""Cells and users' text as plain strings, for every format that people read."""

import locale
import math
import os
import re
import shlex
import sys
import traceback
import unicodedata
from numbers import Integral

from mlhet.core.errors import InputError, Wording, in_shell, worded
from mlhet.core.result import Estimate
from mlhet.views.report import Cell, PValue, ReportTable

# Control codes, line separators, direction overrides, and the halves of undecodable file names.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_SPELLED = str.maketrans(
    {
        "−": "-",
        "–": "-",
        "—": "-",
        "×": "x",
        "·": "*",
        "≥": ">=",
        "≤": "<=",
        "≠": "!=",
        "±": "+/-",
        "≈": "~",
        "√": "sqrt",
        "²": "^2",
        "⁻": "^-",
        "°": " deg",
        "→": "->",
        "…": "...",
        "∞": "inf",
        "Φ": "Phi",
        "Δ": "delta ",
        "Σ": "sum ",
        "χ": "chi",
        "λ": "lambda",
        "τ": "tau",
        "ρ": "rho",
        "κ": "kappa",
        "γ": "gamma",
        "π": "pi",
        "σ": "sigma",
        "θ": "theta",
        "α": "alpha",
        "μ": "mu",
        "’": "'",
        "‘": "'",
        "“": '"',
        "”": '"',
        "½": "1/2",
    }
)


def terminal_needs_ascii() -> bool:
    encodings = (locale.getencoding(), getattr(sys.__stdout__, "encoding", "utf-8"))
    return not all(name.lower().replace("-", "") == "utf8" for name in encodings)


def plain(text: str, ascii_only: bool = False) -> str:
    """Text on one line, with nothing in it that a terminal would take as a command."""
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
    if not ascii_only or text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text.translate(_SPELLED)).translate(_SPELLED)
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return unaccented.encode("ascii", "backslashreplace").decode()


def plain_lines(text: str, ascii_only: bool = False) -> str:
    return "\n".join(plain(line, ascii_only) for line in text.split("\n"))


def shell_quoted(word: str) -> str:
    """Control characters are spelled out (bash, zsh and ksh read this), so pasting cannot act on them."""
    if word.isprintable():
        return shlex.quote(word)
    safe = (
        chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\x{byte:02x}" for byte in os.fsencode(word)
    )
    return f"$'{''.join(safe)}'"


def number(value: float, digits: int = 3) -> str:
    """Fixed decimals, unless they would hide a value on a tiny scale or pad one on a huge scale."""
    if math.isnan(value):
        return "n/a"
    if 1e-11 < abs(value) < 10.0 ** -(digits + 1) or abs(value) >= 1e7:
        return f"{value:.2e}"
    return f"{value:z.{digits}f}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.10g} {noun}{'' if count == 1 else 's'}"


def cell_text(cell: Cell, digits: int = 3) -> str:
    if cell is None:
        return ""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, Estimate):
        return f"{number(cell.value, digits)} {interval_text(cell, digits)}".rstrip()
    if isinstance(cell, Integral):
        return f"{cell:,}"
    return _p_value(cell) if isinstance(cell, PValue) else number(cell, digits)


def table_text(table: ReportTable) -> list[list[str]]:
    return [[cell_text(cell, table.digits) for cell in row] for row in table.rows]


def detail_text(cell: Cell) -> str:
    """For a forest's further columns, where an estimate is a ratio and needs only two decimals."""
    return cell_text(cell, 2 if isinstance(cell, Estimate) else 3)


def _p_value(p: float) -> str:
    """Tiny p-values are shown as <0.0001, since no model is accurate that far out.

    JSON has the exact value.
    """
    if p < 0.0001:
        return "<0.0001"
    return number(p, 4 if p < 0.001 else 3)


def p_text(p: float) -> str:
    """For a sentence: "p = 0.031" or "p < 0.0001"."""
    text = _p_value(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def interval_text(estimate: Estimate, digits: int = 3) -> str:
    if math.isnan(estimate.low) and math.isnan(estimate.high):
        return ""
    return "[{}, {}]".format(*limits_text(estimate, digits))


def limits_text(estimate: Estimate, digits: int) -> tuple[str, str]:
    """The two limits as text.

    In a wide interval, a limit very near 0 is shown as 0, not with extra digits.
    """
    low, high = estimate.low, estimate.high
    if 10.0 ** (1 - digits) <= high - low < math.inf:
        low, high = (0.0 if abs(end) < 10.0 ** -(digits + 1) else end for end in (low, high))
    return number(low, digits), number(high, digits)


def fault_text(error: BaseException) -> str:
    """Our own fault, briefly. Local variables are left out, as they may be patients' data."""
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = "".join(f"\n  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)
    message = f"{type(error).__name__}: {str(error)[:200]}"
    return (
        f"This is a fault in mlhet, not in your input. Please report it with these lines:\n{message}{places}"
    )


def error_text(error: BaseException, wording: Wording = in_shell) -> str:
    """The one message for a failure that the user can mend."""
    if isinstance(error, MemoryError):
        advice = "Ask for more, or use fewer rows, columns or --jobs."
        return f"There is not enough memory for this job. {worded(advice, wording)}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return worded(error.message, wording) if isinstance(error, InputError) else str(error)
