"""The pictures of the app in the README and the manual, from the samples: `python -m benchmarks.screens`."""

import asyncio
import os
import tempfile
from contextlib import asynccontextmanager, chdir
from pathlib import Path

from PIL import Image

from benchmarks.picture import picture
from benchmarks.user import User
from mlhet.tui.app import MlhetApp

FOLDER = Path(__file__).parents[1] / "docs" / "screens"
_GAP = 12


@asynccontextmanager
async def _user(size: tuple[int, int]):
    async with MlhetApp().run_test(size=size) as pilot:
        user = User(pilot)
        await user.settle()
        yield user


def _save(name: str, screens: list[Image.Image]) -> None:
    """Two to a row."""
    width, height = (side + _GAP for side in screens[0].size)
    across = min(len(screens), 2)
    sheet = Image.new("RGB", (across * width - _GAP, -(-len(screens) // across) * height - _GAP), "#808894")
    for at, screen in enumerate(screens):
        sheet.paste(screen, (at % across * width, at // across * height))
    sheet.quantize(256, dither=Image.Dither.NONE).save(FOLDER / f"{name}.png")


async def _after(user: User, *keys: str) -> Image.Image:
    await user.press(*keys)
    return picture(user.strips)


async def _sample(user: User, words: str) -> None:
    await user.type(["ctrl+p", *f"sample: {words}", "enter"])


async def main() -> None:
    async with _user((80, 24)) as user:
        effect = await _after(user, "enter", "shift+right")
        subjects = await _after(user, "[", "[")
        calculator = await _after(user, "f5", "p", "down", "down", "right", "right", "right", "up")
        await _sample(user, "another site")
        sites = await _after(user, "down")
        left_out = await _after(user, "x")
        await _sample(user, "benefits")
        trial = await _after(user, *["down"] * 5)
        data = await _after(user, "f2", "right")
        start = await _after(user, "1", *["down"] * 4)
    _save("overview", [effect, calculator, sites, trial])
    _save("start-and-data", [start, data])
    _save("opened-rows", [left_out, subjects])
    async with _user((160, 44)) as user:
        await _sample(user, "another site")
        _save("wide-and-light", [await _after(user, "ctrl+t")])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, chdir(home):
        os.environ.update(XDG_CONFIG_HOME=home, XDG_CACHE_HOME=home, XDG_STATE_HOME=home)
        os.environ.pop("NO_COLOR", None)
        asyncio.run(main())
