"""Where the table lies among the first rows of a file: its header, its width and its decimal mark."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, takewhile, zip_longest

from mlhet.core.data import cells
from mlhet.core.data.parsing import DecimalMark
from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError

Row = tuple[int, list[str]]
"""A row's number in the file, and its cells without outer spaces."""

MOST_TITLE_ROWS = 50
# Judging more cells than this makes wide tables slow and tells nothing new.
JUDGED_ROWS, _JUDGED_COLUMNS = 170, 60
_COMMENT = re.compile(r"#+|%+|//")
_NUMBERED = re.compile(r"#[A-Za-z]{0,3}[-_]?\d[\w-]*")  # a subject's id, as in #12 or #P12
# Orange's tables give each column's type, or its values, in a second row, and its role in a third.
_ORANGE_TYPE = re.compile(r"[cdst]|continuous|discrete|string|text|time")
_ORANGE_ROLE = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S*) ?)*")
_UNIT = re.compile(r"[(\[].*[)\]]|[-=+:%$€£]+|")
_MEASURED = re.compile(r"[-+]?\d*[.,]\d{5,}(e[-+]?\d+)?", re.IGNORECASE)
_QUANTITY = re.compile(r"[<>≤≥]|[-+−]?[.,]?\d(?!\d*[/^])")  # 4O and <LOD, but not the unit 10^9/L


def is_marked(row: list[str]) -> bool:
    """Whether a row starts as a comment does. So does a feature called "% neutrophils"."""
    return _COMMENT.match(row[0]) is not None and row[0] not in cells.SPREADSHEET_ERRORS


def filled_width(row: list[str]) -> int:
    width = len(row)
    while width and not row[width - 1]:
        width -= 1
    return width


class Body:
    """What the columns hold, judged from rows that are surely data."""

    def __init__(self, rows: list[list[str]], separator: str) -> None:
        self.separator = separator
        """A space for any run of blanks; empty in a workbook."""
        self.width = Counter(map(filled_width, rows)).most_common(1)[0][0]
        self.length = Counter(map(len, rows)).most_common(1)[0][0]
        self.filled = Counter(sum(map(bool, row)) for row in rows).most_common(1)[0][0]
        columns = zip_longest(*(row[:_JUDGED_COLUMNS] for row in rows), fillvalue="")
        self.values = [Counter(cell for cell in column if not cells.is_missing(cell)) for column in columns]
        self.numeric = [2 * sum(map(cells.is_number, seen.elements())) > seen.total() for seen in self.values]
        self.fractional = [not any(map(_is_integer, seen)) for seen in self.values]

    def votes(self, row: list[str], is_judged: bool = False) -> tuple[int, int]:
        """How many of a row's cells look like names of columns, and how many like their data."""
        names = data = 0
        for cell, seen, numeric, fractional in zip(
            row, self.values, self.numeric, self.fractional, strict=False
        ):
            if cells.is_missing(cell):
                continue
            if not numeric:
                data += seen[cell] > is_judged
            elif not cells.is_number(cell):
                names += 1
            elif not (fractional and _is_integer(cell)):
                data += 1
        return names, data

    def is_comment(self, row: list[str]) -> bool:
        """Whether a row is marked as a comment, and does not fit the table."""
        if not is_marked(row):
            return False
        if filled_width(row) > self.length or _is_bare_mark(row, self.separator):
            return True
        first = self.values[0]
        has_names = any(not (cells.is_number(cell) or is_marked([cell])) for cell in first)
        has_ids = has_names or (len(first) == first.total() and all(map(_is_id, first)))
        if has_ids and len(row) > 1 and _NUMBERED.fullmatch(row[0]):
            return False
        if len(row) < self.width or not (any(row[1:]) or self.is_like(0, row[0])):
            return True
        return self.votes(["", *row[1:]] if has_names or (has_ids and " " not in row[0]) else row)[0] > 0

    def is_like(self, position: int, cell: str) -> bool:
        """Whether a cell also occurs elsewhere in its column, or is built like the ids there: P17 like P3."""
        # In a short table, the cell itself is among those that were judged.
        seen = self.values[position] - Counter([cell]) if position < len(self.values) else Counter()
        is_ids = 2 * len(seen) > seen.total()
        return cell in seen or (is_ids and _shape(cell) in map(_shape, seen))


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: list[str]
    """The header's cells as they stand, by which a repeat of it is known; empty if there is none."""
    first_row: int
    """The number of the first row that may be data."""
    body: Body
    decimal: DecimalMark
    measured: list[bool]
    """For each column, whether it has numbers with many decimals. They cannot be names, so need no text."""
    titles: tuple[str, ...]
    """The first cells of the rows above the data that are neither the header nor comments."""


def find_layout(
    source: str, rows: list[Row], reading: Reading, separator: str = "", every_row_counts: bool = False
) -> Layout:
    """The layout of a table that starts with these rows, none of them empty.

    Set `every_row_counts` if each row gets an answer, as new patients do. A row that starts with a word is
    then never skipped as a row of units, since losing a patient would shift all later answers by one row.
    """
    plain = _without_comments(rows, separator)
    if not plain:
        raise InputError(f"{source} holds no rows of data.")
    body = Body([row for _, row in plain[min(len(plain) // 2, MOST_TITLE_ROWS) : JUDGED_ROWS]], separator)

    header, start = _find_header(source, [row for _, row in plain[: MOST_TITLE_ROWS + 1]], body, reading)
    if every_row_counts and header is not None:
        start = next((i for i in range(header + 1, start) if not _UNIT.fullmatch(plain[i][1][0])), start)
    if start == len(plain) or (len(plain) == 1 and not any(body.numeric) and reading.header is None):
        raise InputError(f"{source} holds no rows of data.")
    first_row = plain[start - 1][0] + 1 if start else 1
    data = [row for _, row in plain[start:JUDGED_ROWS]]
    header_cells = [] if header is None else plain[header][1]
    names = header_cells
    if header is None and reading.header is None:
        above = list(takewhile(lambda row: body.is_comment(row[1]), rows))
        if above:
            names, first_row = _commented_names(above[-1][1], body), max(first_row, above[-1][0] + 1)
    if names and len(names) == body.width - 1 and _has_row_names(data, separator):
        names = ["", *names]
    if not separator:
        width = max(filled_width(names), *(filled_width(row) for _, row in plain[start:]))
    else:  # in a text file, a row with more filled cells than this is an error
        width = max(filled_width(names), min(len(names), body.length)) or max(body.width, body.length)

    return Layout(
        names=(names + [""] * width)[:width],
        header=header_cells[: filled_width(header_cells)],
        first_row=first_row,
        body=body,
        decimal=decimal_mark(data, separator, reading.decimal),
        measured=[any(_MEASURED.fullmatch(row[j]) for row in data[:3] if j < len(row)) for j in range(width)],
        titles=tuple(row[0] for i, (_, row) in enumerate(plain[:start]) if i != header),
    )


def _without_comments(rows: list[Row], separator: str) -> list[Row]:
    """The rows that are not comments. If most rows look like comments, as with ids such as #12, they stay."""
    unmarked = [row for row in rows if not is_marked(row[1])]
    alike = [
        (number, row)
        for number, row in rows
        if is_marked(row)
        and number > (unmarked[0][0] if unmarked else 0)
        and len(row) == len(rows[-1][1])
        and (any(map(cells.is_number, row[1:])) or _NUMBERED.fullmatch(row[0]))
        and not _is_bare_mark(row, separator)
    ]
    return sorted(unmarked + alike) if len(alike) >= len(unmarked) else unmarked


def _find_header(source: str, rows: list[list[str]], body: Body, reading: Reading) -> tuple[int | None, int]:
    """The positions of the header, if there is one, and of the first row of data."""

    def is_wide(row: list[str]) -> bool:
        # The first column may lack a name.
        return 2 * sum(map(bool, row)) > body.filled or (len(row) == 2 and not row[0])

    def fits(row: list[str]) -> bool:
        return is_wide(row) and (body.separator != " " or body.width - 1 <= len(row) <= body.width)

    def is_data(row: list[str]) -> bool:
        """A first row that lacks some values is no title."""
        names, data = body.votes(row)
        return all(cells.is_number(cell) for cell in row if cell) or (len(row) >= body.width and data > names)

    first = next((i for i, row in enumerate(rows) if fits(row) or is_data(row)), 0)
    if reading.header is False:
        return None, first
    if body.separator == "\t" and (start := _below_orange_header(rows, body)):
        return 0, start
    votes = [body.votes(row, is_judged=i >= len(rows) // 2) for i, row in enumerate(rows)]
    if votes[first][0] == votes[first][1] == 1 and not any(map(_QUANTITY.match, rows[first])):
        votes[first] = 1, 0  # a word above numbers is a name, even if a site is itself called "site"
    votes = [(0, 1) if i and _NUMBERED.fullmatch(rows[i][0]) else each for i, each in enumerate(votes)]
    top = next((i for i, (names, data) in enumerate(votes) if data > names and is_wide(rows[i])), len(rows))
    candidates = [i for i in range(top) if votes[i][0] > votes[i][1] and fits(rows[i])]
    if candidates:
        # The header is the row with the most names, not counting units. A title above it may fill up to two
        # cells, and a row of labels below it any number.
        counts = {i: len({cell for cell in rows[i] if not _UNIT.fullmatch(cell)}) for i in candidates}
        best = [i for i in candidates if counts[i] == max(counts.values())]
        header = best[0] if counts[best[0]] > 2 and body.separator != " " else best[-1]
        start = header + 1
        while start < min(top, len(rows) - 1) and _is_subheading(rows[start], body):
            start += 1
        return header, start
    all_text = not any(body.numeric) and (first < top or not votes[first][1])
    if reading.header or all_text or _counts_columns(source, rows[first], body):
        return first, first + 1
    return None, first


def _below_orange_header(rows: list[list[str]], body: Body) -> int | None:
    """The position of the first row of data, if the file has Orange's rows of types and roles."""
    if len(rows) < 4 or any(map(cells.is_number, rows[1])) or not body.votes(rows[1])[0]:
        return None
    types = [bool(_ORANGE_TYPE.fullmatch(cell)) for cell in rows[1] if cell and " " not in cell]
    if not (types and all(types)):
        return None
    return 3 if all(map(_ORANGE_ROLE.fullmatch, rows[2])) else 2  # a row without roles is empty


def _is_subheading(row: list[str], body: Body) -> bool:
    """Whether a row below the header holds units, labels or a rule, and not a subject with stray words."""
    names, data = body.votes(row)
    if data or any(_QUANTITY.match(cell) or body.is_like(i, cell) for i, cell in enumerate(row)):
        return False
    # Beside an empty id, a dash means "no unit". Elsewhere it may be a missing value or a negative result.
    words = [cell for cell, numeric in zip(row, body.numeric, strict=False) if not numeric] or row
    if any(cell in cells.MISSING for cell in row if cell) or (not names and {*words} & {"-", "+"}):
        return False
    return names > 0 or all(map(_UNIT.fullmatch, row))


def _counts_columns(source: str, row: list[str], body: Body) -> bool:
    """Whether a row of rising whole numbers names the columns: years, or 0, 1, 2 as pandas writes."""
    skipped = len(list(takewhile(lambda cell: not cell.isdecimal(), row)))
    if len(row) == skipped or not all(cell.isdecimal() and len(cell) < 9 for cell in row[skipped:]):
        return False
    numbers = list(map(int, row[skipped:]))
    if numbers != sorted(set(numbers)):
        return False
    is_run = numbers[-1] - numbers[0] == len(numbers) - 1
    counts = is_run and numbers[0] < 2
    unlike = sum(body.fractional[skipped : len(row)])
    has_index = all(cell.isdecimal() and n == 1 for cell, n in body.values[0].items())
    if (is_run and unlike > 2) or (counts and not row[0] and (unlike or len(numbers) > 1 or has_index)):
        return True
    is_doubtful = unlike > 1 or (unlike and counts and row[0] == "0")
    if is_doubtful and min(seen.total() for seen in body.values) > 2:
        raise InputError(
            f"The first row of {source} may be data or the names of its columns. "
            "Say which with --no-header or --header.",
            "--header",
        )
    return False


def _commented_names(comment: list[str], body: Body) -> list[str]:
    """The header in a comment just above the data, as numpy.savetxt writes it."""
    first, *rest = comment
    # A column may be called "% change" or "# of visits".
    is_name = body.separator != " " and rest and re.match(r"% ?\w|# ?of\b", first)
    names = [first if is_name else _COMMENT.sub("", first, count=1).strip(), *rest]
    if not names[0] and body.separator == " ":
        del names[0]
    elif len(names) == 1:
        names = names[0].replace(",", " ").split()
    fits = filled_width(names) == body.width and not any(map(cells.is_number, names))
    return names if fits and not any(name.endswith(":") for name in names) else []


def _has_row_names(data: list[list[str]], separator: str) -> bool:
    """Whether rows have one cell more than the header because R wrote row names, not from a decimal comma."""
    firsts = [row[0] for row in data]
    if any(cells.is_number(first) and "." in first for first in firsts):
        return False
    split = separator == "," and all(
        len(row) > 1 and _is_integer(row[-2]) and row[-1].isdigit() for row in data
    )
    return len(set(firsts)) == len(firsts) and not (split and len({row[-1] for row in data}) > 2)


def decimal_mark(data: list[list[str]], separator: str, given: str | None) -> DecimalMark:
    if given:
        return DecimalMark(given, is_given=True)
    columns = list(zip_longest(*(row[:_JUDGED_COLUMNS] for row in data), fillvalue=""))
    proofs = list(map(cells.proven_marks, columns))
    proven = Counter(chain(*proofs)).most_common(1)
    if any(set(marks) == {"."} for marks in proofs) and (separator != ";" or proven[0][0] == "."):
        return DecimalMark(".", beside_points=True)
    if proven or not separator:
        return DecimalMark(proven[0][0] if separator else ".")  # a program has spelt a workbook's numbers
    # No number proves the mark: all look like 1,234 or 1.234. The first is always in doubt. The second is
    # taken to have a decimal point, unless semicolons separate the cells.
    numbers = filter(cells.has_two_readings, chain(*columns))
    return DecimalMark(None if any("," in cell or separator == ";" for cell in numbers) else ".")


def _is_bare_mark(row: list[str], separator: str) -> bool:
    return separator == " " and _COMMENT.fullmatch(row[0]) is not None


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", cell))


def _is_id(cell: str) -> bool:
    return cell.isdigit() or is_marked([cell])


def _is_integer(cell: str) -> bool:
    return cell.lstrip("+-").isdigit()
