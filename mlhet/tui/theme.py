"""The two looks. Lines are drawn in named colours, and each theme says what the names stand for.

So a change of theme draws nothing again, and a chart has the same names here as in a shell.
"""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

ACCENT = "bright_cyan"
MUTED = "bright_white"
FAINT = "bright_black"
"""Frames and rules."""
CAUTION = "bright_yellow"
WRONG = "bright_red"
CURSOR = f"bold reverse {ACCENT}"

DARK = Theme(
    "mlhet-dark",
    primary="#5fd0c5",
    foreground="#dde3ec",
    background="#11151c",
    surface="#181e28",
    panel="#222a37",
    warning="#f0c674",
    error="#ff8a80",
    variables={"muted": "#93a0b4", "faint": "#465267"},
)
LIGHT = Theme(
    "mlhet-light",
    primary="#08756e",
    foreground="#1d2530",
    background="#fbfaf7",
    surface="#f1efe9",
    panel="#e4e1d8",
    warning="#8a5a00",
    error="#b3261e",
    dark=False,
    variables={"muted": "#586374", "faint": "#aeb2b6"},
)

# Red, green, yellow, blue, magenta and cyan, which charts give to their series.
_SERIES = {
    DARK.name: ("#f4827a", "#9bd67d", "#e9cf6b", "#b49bff", "#ffa463", "#6cb8ff"),
    LIGHT.name: ("#c0302b", "#35801f", "#8c7400", "#6f45c9", "#c2560a", "#1466c0"),
}


def named_colours(theme: Theme) -> TerminalTheme:
    def rgb(*colours: str | None) -> list[tuple[int, int, int]]:
        return [Color.parse(colour or "").rgb for colour in colours]

    red, green, yellow, blue, magenta, cyan = _SERIES[theme.name]
    faint, muted = theme.variables["faint"], theme.variables["muted"]
    background, foreground = rgb(theme.background, theme.foreground)
    return TerminalTheme(
        background,
        foreground,
        rgb(theme.background, red, green, yellow, blue, magenta, cyan, theme.foreground),
        rgb(faint, theme.error, green, theme.warning, blue, magenta, theme.primary, muted),
    )
