"""A number on a track. It moves with the arrows or the mouse, and takes a typed value."""

import math

from textual import events
from textual.strip import Strip

from mlhet.core.data.options import Setting, as_number
from mlhet.tui.keys import keys
from mlhet.tui.state.command_line import as_typed, as_words
from mlhet.tui.theme import ACCENT, CURSOR, FAINT, MUTED
from mlhet.tui.widgets.fields import Field
from mlhet.tui.widgets.lines import line, shortened

_END_WIDTH, _VALUE_WIDTH = 7, 10
_LONGEST_TRACK = 80
_IN_A_NUMBER = "0123456789.-+%"


class Slider(Field, can_focus=True):
    BINDINGS = keys(
        ("left", "step(-1)"),
        ("right", "step(1)", "Move"),
        ("shift+left", "step(-10)"),
        ("shift+right", "step(10)"),
        ("home", "slide(0)"),
        ("end", "slide(1)"),
        ("delete", "clear"),
    )

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.low, self.high, self.step = map(float, setting.option.slider or (0, 1, 0.01))
        self._typed = ""

    @property
    def value(self) -> float:
        """A word such as youden stands where the number that it led to is."""
        numbers = map(as_number, (*self.words[:1], *self.fallback[:1]))
        return next(filter(math.isfinite, numbers), math.nan)

    def _track_width(self, width: int) -> int:
        return max(min(width - self.label_width - 2 * _END_WIDTH - _VALUE_WIDTH, _LONGEST_TRACK), 2)

    def draw(self, width: int, height: int) -> list[Strip]:
        cells, colour = self._track_width(width), ACCENT if self.has_focus else MUTED
        track = line(("─" * cells, FAINT))
        if math.isfinite(self.value):
            share = (self.value - self.low) / ((self.high - self.low) or 1)
            knob = round(min(max(share, 0), 1) * (cells - 1))
            dot = "●" if self.words or not self.in_use else "○"
            track = line(("━" * knob + dot, colour), ("─" * (cells - knob - 1), FAINT))
        text = self._typed or next(iter(self.words or self.fallback), "not set")
        value = shortened(self.page(0).plain(text), _VALUE_WIDTH - 1).rjust(_VALUE_WIDTH - 1)
        low, high = (f"{end:z.3g}" if abs(end) < 1000 else f"{end:.0f}" for end in (self.low, self.high))
        style = CURSOR if self._typed else "bold" if self.words else MUTED
        ends = (f"{low} ".rjust(_END_WIDTH), MUTED), (f" {high}".ljust(_END_WIDTH), MUTED)
        return [line(self.label(), ends[0], track, ends[1], (value, style))]

    def move_to(self, value: float) -> None:
        """To the nearest step on the track."""
        self._typed = ""
        steps = round((min(max(value, self.low), self.high) - self.low) / self.step)
        self.change(as_words(float(f"{self.low + steps * self.step:.10g}")), is_step=True)
        self.redraw()

    def action_step(self, steps: int) -> None:
        """A typed value beyond an end is not pulled back by a key that points further out."""
        value = self.value if math.isfinite(self.value) else (self.low + self.high) / 2
        if not (value > self.high and steps > 0) and not (value < self.low and steps < 0):
            self.move_to(value + steps * self.step)

    def action_slide(self, share: float) -> None:
        self.move_to(self.low + share * (self.high - self.low))

    def action_clear(self) -> None:
        self._typed = ""
        self.change(())

    def on_key(self, event: events.Key) -> None:
        """What is typed takes effect as soon as it is a number. Enter asks why it is not."""
        if event.character and event.character in _IN_A_NUMBER + "e" * bool(self._typed):
            self._typed += event.character
        elif event.key == "backspace":
            self._typed = (self._typed or "".join(self.words))[:-1]
        elif event.key == "enter" and self._typed:
            typed, self._typed = self._typed, ""
            self.change((as_typed(self.setting, typed),))
        else:
            return
        event.stop()
        event.prevent_default()
        if math.isfinite(as_number(word := as_typed(self.setting, self._typed))):
            self.change((word,), is_step=True)
        self.redraw()

    def on_blur(self) -> None:
        self._typed = ""

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if -1 <= event.x - self.label_width - _END_WIDTH <= self._track_width(self.size.width):
            self.capture_mouse()
            self._follow(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._follow(event)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _follow(self, event: events.MouseEvent) -> None:
        along = event.x - self.label_width - _END_WIDTH
        self.action_slide(along / (self._track_width(self.size.width) - 1))
