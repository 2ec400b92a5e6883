"""Under the grid: the keys of the roles, and what can be asked of the table as it stands."""

from collections.abc import Sequence

from textual.strip import Strip

from mlhet.tui.state.roles import ROLES, Use
from mlhet.tui.theme import ACCENT, MUTED
from mlhet.tui.widgets.lines import LineView, line, shortened


class RoleLegend(LineView):
    ready: Sequence[Use] = ()

    def draw(self, width: int, height: int) -> list[Strip]:
        gap = " " * (1 + (width > 100))
        keys = [line(gap, (role.key, f"bold {ACCENT}"), (f" {role.name}", MUTED)) for role in ROLES]
        more = line(gap, ("r", f"bold {ACCENT}"), (" more", MUTED))
        while keys and line(*keys, more).cell_length > width:
            keys.pop()
        questions = "  ".join(use.question for use in self.ready)
        if len(questions) > width - 8 and len(self.ready) > 1:
            questions = f"{self.ready[0].question}  And {len(self.ready) - 1} more."
        otherwise = "Choose an analysis. It asks for any role that these keys have not given."
        text = shortened(questions or otherwise, width - 8)
        return [
            line(" ", ("Enter ", f"bold {ACCENT}"), (text, "bold" if questions else MUTED)),
            line(*keys, more),
        ]
