"""GitHub-flavoured Markdown. Charts that are tables at heart become tables; the rest are for `--plot`."""

import re

from mlhet.views.report import Block, Cell, Forest, HeatMap, Paragraph, Report, Table
from mlhet.views.text import cell_text, plain

# An underscore inside a word is no emphasis, so `d_ml1` stays readable.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)|(?<=\d)[.)](?= )|:(?=//)")


def to_markdown(report: Report) -> str:
    parts = [_escaped(report.understood), f"**{_escaped(report.verdict)}**" if report.verdict else ""]
    parts += (f"> **Caution:** {_escaped(caution)}" for caution in report.cautions)
    for section in report.sections:
        if blocks := [text for text in map(_block, section.blocks) if text]:
            parts += [f"## {_escaped(section.name)}", *blocks]
    parts.append("\n".join(f"- {_escaped(note)}" for note in report.notes))
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Paragraph):
        return f"**{_escaped(block.text)}**" if block.lead else _escaped(block.text)
    if isinstance(block, Forest):
        return _table(Table(block.title, ["", block.x_label], [*block.rows, *block.summaries]))
    if isinstance(block, HeatMap):
        rows = [[name, *values] for name, values in zip(block.rows, block.values.tolist(), strict=True)]
        return _table(Table(block.title, [f"{block.row_label} / {block.column_label}", *block.columns], rows))
    return _table(block) if isinstance(block, Table) else ""


def _table(table: Table) -> str:
    def cell(value: Cell) -> str:
        return _escaped(value) if isinstance(value, str) else cell_text(value, table.digits)

    rule = ["---" if table.is_text(column) else "---:" for column in range(len(table.columns))]
    rows = [list(map(cell, table.columns)), rule, *(list(map(cell, row)) for row in table.rows)]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"**{_escaped(table.title)}**\n\n{body}" if table.title else body


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", plain(text).strip())
