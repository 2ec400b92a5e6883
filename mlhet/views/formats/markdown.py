"""GitHub-flavoured Markdown. Charts that are tables at heart become tables; the rest are for `--plot`."""

import re
import textwrap
from collections.abc import Sequence

from mlhet.core.signature import signed
from mlhet.views.report import Cell, Entry, Paragraph, Report, ReportTable
from mlhet.views.text import cell_text, plain, plain_lines

# An underscore inside a word is no emphasis, so `d_ml1` stays readable.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)|(?<=\d)[.)](?= )|:(?=//)")


def to_markdown(report: Report) -> str:
    report = report.brief()
    parts = [escaped(report.understood), f"**{escaped(report.verdict)}**" if report.verdict else ""]
    parts += (f"> **Caution:** {escaped(caution)}" for caution in report.cautions)
    for section in report.sections:
        if blocks := [_block(each) for block in section.blocks for each in block.in_words()]:
            parts += [f"## {escaped(section.name)}", *blocks]
    if report.notes:
        parts += ["## Notes", "\n".join(f"- {escaped(note)}" for note in report.notes)]
    return "\n\n".join(filter(None, parts)) + "\n"


def markdown_page(entries: Sequence[Entry]) -> str:
    """Several results, each under its title and with the command that made it."""
    parts = []
    for entry in entries:
        command = textwrap.indent(plain_lines(entry.command), "    ")
        parts += [f"# {escaped(entry.title)}\n", f"{command}\n", to_markdown(entry.report)]
    return signed("\n".join(parts))


def _block(block: Paragraph | ReportTable) -> str:
    return escaped(block.text) if isinstance(block, Paragraph) else _table(block)


def _table(table: ReportTable) -> str:
    def cell(value: Cell) -> str:
        return escaped(value) if isinstance(value, str) else cell_text(value, table.digits)

    rule = ["---" if table.is_text(column) else "---:" for column in range(len(table.columns))]
    rows = [list(map(cell, table.columns)), rule, *(list(map(cell, row)) for row in table.rows)]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"**{escaped(table.title)}**\n\n{body}" if table.title else body


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", plain(text).strip())
