"""A computation's progress as one line, for the command and the app."""

from mlhet.core.work import Work
from mlhet.views.text import plain


def progress_line(work: Work, width: int, ascii_only: bool) -> str:
    if work.compiling:
        return "Compiling the solver. Only the first run does this..."[:width]
    label, done, total, left = (
        plain(work.label or "Working", ascii_only),
        work.done,
        work.total,
        work.seconds_left,
    )
    if not total:
        return f"{label}..."[:width]
    figures = f"{done:,}/{total:,}" + ("" if left is None else f", {_duration(left)} left")
    label = label[: max(width - len(figures) - 12, 0)]
    cells = min(max(width - len(label) - len(figures) - 2, 0), 30)
    full = round(cells * min(done / total, 1))
    filled, empty = "#." if ascii_only else "█░"
    return f"{label} {filled * full}{empty * (cells - full)} {figures}"


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
