"""HTML for notebooks."""

from markdown_it import MarkdownIt

from mlhet.views.formats.markdown import to_markdown
from mlhet.views.report import Report


def to_html(report: Report) -> str:
    return MarkdownIt("js-default").render(to_markdown(report))
