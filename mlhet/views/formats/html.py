"""HTML: a fragment for notebooks, and a page that needs no other file and no network.

All text reaches HTML through `_text`, which escapes it.
"""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from importlib.util import find_spec

from mlhet.version import __version__
from mlhet.views.formats.captions import caption_of
from mlhet.views.references import cited_in
from mlhet.views.report import Block, Chart, Entry, Paragraph, Report, ReportTable
from mlhet.views.text import plain, plain_lines, table_text

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
"""Tells the browser to run no script and to fetch nothing."""

_PIXELS_AN_INCH = 136
"""A figure is made at its size in print, which is small for a screen."""


def to_html(report: Report) -> str:
    """The sentences and tables, without figures."""
    report = report.brief()
    parts = [_tag("p", report.understood), f"<p>{_tag('strong', report.verdict)}</p>"]
    parts += (_tag("blockquote", f"Caution: {caution}") for caution in report.cautions)
    for section in report.sections:
        if blocks := [_titled(each) for block in section.blocks for each in block.in_words()]:
            parts += [_tag("h4", section.name), *blocks]
    return "\n".join([*parts, *_listed("Notes", report.notes, "h4")]) + "\n"


def html_page(entries: Sequence[Entry]) -> str:
    numbers: Counter[str] = Counter()
    body = "\n".join(part for entry in entries for part in _article(entry, numbers))
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta name="generator" content="mlhet {__version__}">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{_tag('title', entries[0].title if len(entries) == 1 else 'mlhet')}\n"
        f"<style>\n{files(__package__).joinpath('page.css').read_text(encoding='utf-8')}</style>\n"
        f"</head>\n<body>\n{body}\n<footer>Made with mlhet {__version__}.</footer>\n</body>\n</html>\n"
    )


def _text(text: str) -> str:
    return escape(plain(text))


def _tag(name: str, text: str, kind: str = "") -> str:
    opening = f'{name} class="{kind}"' if kind else name
    return f"<{opening}>{_text(text)}</{name}>"


def _listed(heading: str, sentences: Sequence[str], level: str = "h2") -> list[str]:
    items = [_tag("li", each) for each in sentences]
    return [_tag(level, heading), "<ul>", *items, "</ul>"] if items else []


def _article(entry: Entry, numbers: Counter[str]) -> Iterator[str]:
    report = entry.report
    yield from ("<article>", _tag("h1", entry.title), _tag("p", report.understood, "understood"))
    yield _tag("p", report.verdict, "verdict")
    yield from (_tag("p", f"Caution: {caution}", "caution") for caution in report.cautions)
    for section in report.sections:
        if section.blocks:
            yield _tag("h2", section.name)
            yield from (_block(block, section.name, numbers) for block in section.blocks)
    yield from _listed("Notes", report.notes)
    yield _tag("h2", "Methods")
    yield _tag("p", f"{report.methods} The analysis was done with mlhet {__version__}.".strip())
    yield from _listed("References", cited_in(report.methods))
    if entry.command:
        yield from (_tag("h2", "Command"), f'<pre class="command">{escape(plain_lines(entry.command))}</pre>')
    yield "</article>"


def _block(block: Block, section: str, numbers: Counter[str]) -> str:
    if isinstance(block, Paragraph):
        return _tag("p", block.text)
    if isinstance(block, ReportTable):
        table = block.printed()
        caption = _caption("Table", table.title or section, table.caption, numbers)
        return f'<div class="block"><p class="caption">{caption}</p>{_table(table)}</div>'
    caption = _caption("Figure", block.title or section, caption_of(block), numbers)
    in_words = "".join(map(_titled, block.in_words()))
    details = f"<details><summary>The numbers</summary>{in_words}</details>" if in_words else ""
    return f"<figure>{_picture(block)}<figcaption>{caption}</figcaption>{details}</figure>"


def _caption(kind: str, title: str, sentences: str, numbers: Counter[str]) -> str:
    numbers[kind] += 1
    stop = "" if title.endswith((".", "?")) else "."
    return f"{_tag('strong', f'{kind} {numbers[kind]}. {title}{stop}')} {_text(sentences)}".rstrip()


def _titled(block: Paragraph | ReportTable) -> str:
    if isinstance(block, Paragraph):
        return _tag("p", block.text)
    return (f"<p>{_tag('strong', block.title)}</p>" if block.title else "") + _table(block)


def _table(table: ReportTable) -> str:
    styles = ["" if table.is_text(at) else ' style="text-align:right"' for at in range(len(table.columns))]

    def row(tag: str, cells: Sequence[str]) -> str:
        pairs = zip(styles, cells, strict=True)
        return "<tr>" + "".join(f"<{tag}{style}>{_text(cell)}</{tag}>" for style, cell in pairs) + "</tr>\n"

    body = "".join(row("td", cells) for cells in table_text(table))
    return f"<table>\n<thead>{row('th', table.columns)}</thead>\n<tbody>\n{body}</tbody>\n</table>"


def _picture(chart: Chart) -> str:
    if find_spec("matplotlib"):
        from mlhet.views.formats.figure import inches, picture

        source = base64.b64encode(picture([chart], "svg", titled=False)).decode()
        width = round(inches(chart)[0] * _PIXELS_AN_INCH)
        return f'<img alt="{_text(chart.title)}" width="{width}" src="data:image/svg+xml;base64,{source}">'
    from mlhet.views.formats.terminal import Page, draw

    # In ASCII, as a browser's monospace font seldom has braille of the same width.
    lines = "\n".join(line.plain.rstrip() for line in draw(chart, Page(96, ascii_only=True, chart_height=24)))
    return f"<pre>{escape(lines)}</pre>"
