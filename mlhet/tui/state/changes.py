"""What moved from one result to another, in a line."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from mlhet.files.history import HistoryEntry


def title_of(entry: HistoryEntry) -> str:
    """Its files, with their joins and filters."""
    files, joined = (
        " + ".join(Path(each).name for each in entry.values.get(flag, ())) for flag in ("FILE", "--join")
    )
    where = " and ".join(entry.values.get("--where", ()))
    return files + f" with {joined}" * bool(joined) + f", {where}" * bool(where)


def when(entry: HistoryEntry) -> str:
    time = entry.time.astimezone()
    return f"{time:%H:%M}" if time.date() == datetime.now().date() else f"{time.day} {time:%b %H:%M}"


def figures_moved(before: Mapping[str, float], after: Mapping[str, float]) -> list[str]:
    """A name that starts with # is that of a count."""
    moves = []
    for name in (name for name in before if name in after):
        old, new = before[name], after[name]
        if name.startswith("#"):
            noun = name[1:].removesuffix("s" * (abs(new - old) == 1))
            moves += [f"{abs(new - old):,.0f} {'more' if new > old else 'fewer'} {noun}"] * (new != old)
        else:
            old_text, new_text = (
                f"{each:z.2f}" if abs(each) >= 0.01 else f"{each:z.1g}" for each in (old, new)
            )
            moves.append(
                f"{name} stays {new_text}" if old_text == new_text else f"{name} {old_text} to {new_text}"
            )
    return moves


class Against(NamedTuple):
    """An earlier result, for the next one to be shown against."""

    entry: HistoryEntry
    cause: str = ""
    """What was changed, as in "Without switzerland". Empty if the same work is only being brought back."""

    def line(self, now: HistoryEntry) -> str:
        before, moves = self.entry, figures_moved(self.entry.figures, now.figures)
        was = "The verdict is the same." if before.verdict == now.verdict else f"It was: {before.verdict}"
        if self.cause:
            return f"{self.cause}: {'; '.join(moves[:3])}." if moves else f"{self.cause}. {was}"
        stamps = zip(now.stamps, now.stamps.values(), before.stamps.values(), strict=False)
        if changed := [Path(path).name for path, new, old in stamps if new != old]:
            return f"{' and '.join(changed)} changed after {when(before)}. {was}"
        return "" if before.verdict == now.verdict else f"This differs from {when(before)}. {was}"
