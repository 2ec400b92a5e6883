"""A screen of the app as an image, cell by cell, as a terminal with DejaVu Sans Mono would show it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from textual.strip import Strip

_ACROSS, _DOWN, _FONT_SIZE = 12, 24, 20
_BRAILLE_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))


@cache
def _shape(character: str, is_bold: bool) -> Image.Image:
    shape = Image.new("L", (2 * _ACROSS, _DOWN))
    pen = ImageDraw.Draw(shape)
    if ord(character) >> 8 == 0x28:  # braille, which the font lacks
        for row, bits in enumerate(_BRAILLE_BITS):
            for column, bit in enumerate(bits):
                if ord(character) & bit:
                    pen.circle((3 + 6 * column, 3 + 6 * row), 1.8, fill=255)
    else:
        font = Path(matplotlib.get_data_path(), "fonts/ttf", f"DejaVuSansMono{'-Bold' * is_bold}.ttf")
        pen.text((0, 0), character, fill=255, font=ImageFont.truetype(font, _FONT_SIZE))
    return shape


def picture(strips: Sequence[Strip]) -> Image.Image:
    image = Image.new("RGB", (strips[0].cell_length * _ACROSS, len(strips) * _DOWN))
    for row, strip in enumerate(strips):
        x, y = 0, row * _DOWN
        for text, style, _ in strip:
            ink, paper = (
                style.color.get_truecolor() if style.color else "white",
                style.bgcolor.get_truecolor(),
            )
            ink, paper = (paper, ink) if style.reverse else (ink, paper)
            image.paste(paper, (x, y, x + cell_len(text) * _ACROSS, y + _DOWN))
            for character in text:
                is_drawing = 0x2500 <= ord(character) < 0x25A0  # which the bold font lacks
                image.paste(ink, (x, y), _shape(character, bool(style.bold) and not is_drawing))
                x += cell_len(character) * _ACROSS
    return image
