"""HTML: a fragment for notebooks, and a page that needs no other file and no network.

All text reaches HTML through `markdown.escaped` and a parser that allows no raw HTML, or through `escape`.
"""

import base64
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from importlib.util import find_spec
from itertools import count

from markdown_it import MarkdownIt

from mlhet.version import __version__
from mlhet.views.formats.markdown import block_markdown, to_markdown
from mlhet.views.references import cited_in
from mlhet.views.report import Block, Chart, Entry, Report
from mlhet.views.text import plain, plain_lines

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
"""Tells the browser to run no script and to fetch nothing."""

_markdown = MarkdownIt("js-default")


def to_html(report: Report) -> str:
    return _markdown.render(to_markdown(report, depth=4))


def html_page(entries: Sequence[Entry]) -> str:
    figure_numbers = count(1)
    body = "\n".join(part for entry in entries for part in _article(entry, figure_numbers))
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta name="generator" content="mlhet {__version__}">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{_tag('title', entries[0].title if len(entries) == 1 else 'mlhet')}\n"
        f"<style>\n{files(__package__).joinpath('page.css').read_text(encoding='utf-8')}</style>\n"
        f"</head>\n<body>\n{body}\n<footer>Made with mlhet {__version__}.</footer>\n</body>\n</html>\n"
    )


def _tag(name: str, text: str, kind: str = "") -> str:
    opening = f'{name} class="{kind}"' if kind else name
    return f"<{opening}>{escape(plain(text))}</{name}>"


def _listed(heading: str, sentences: Sequence[str]) -> list[str]:
    return (
        [_tag("h2", heading), "<ul>", *(_tag("li", each) for each in sentences), "</ul>"] if sentences else []
    )


def _article(entry: Entry, figure_numbers: Iterator[int]) -> Iterator[str]:
    report = entry.report
    yield from ("<article>", _tag("h1", entry.title), _tag("p", report.understood, "understood"))
    yield _tag("p", report.verdict, "verdict")
    yield from (_tag("p", f"Caution: {caution}", "caution") for caution in report.cautions)
    for section in report.sections:
        if section.blocks:
            yield _tag("h2", section.name)
            yield from (_block(block, figure_numbers) for block in section.blocks)
    yield from _listed("Notes", report.notes)
    yield _tag("h2", "Methods")
    yield _tag("p", f"{report.methods} The analysis was done with mlhet {__version__}.".strip())
    yield from _listed("References", cited_in(report.methods))
    if entry.command:
        yield from (_tag("h2", "Command"), f'<pre class="command">{escape(plain_lines(entry.command))}</pre>')
    yield "</article>"


def _block(block: Block, figure_numbers: Iterator[int]) -> str:
    text = _markdown.render(block_markdown(block))
    if not isinstance(block, Chart):
        return f'<div class="block">{text}</div>'
    numbers = f"<details><summary>The numbers</summary>{text}</details>" if text else ""
    return (
        f"<figure>{_picture(block)}{_tag('figcaption', f'Figure {next(figure_numbers)}')}{numbers}</figure>"
    )


def _picture(chart: Chart) -> str:
    if find_spec("matplotlib"):
        from mlhet.views.formats.figure import picture

        source = base64.b64encode(picture([chart], "svg")).decode()
        return f'<img alt="{escape(plain(chart.title))}" src="data:image/svg+xml;base64,{source}">'
    from mlhet.views.formats.terminal import Page, draw

    # In ASCII, as a browser's monospace font seldom has braille of the same width.
    lines = "\n".join(line.plain.rstrip() for line in draw(chart, Page(96, ascii_only=True, chart_height=24)))
    return f"<pre>{escape(lines)}</pre>"
