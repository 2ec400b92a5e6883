import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from mlhet.views.formats.terminal.canvas import Canvas

places = st.tuples(*[st.floats(-1e9, 1e9) | st.floats(0, 1)] * 2)


def test_each_dot_is_the_one_that_unicode_names():
    for (x, y), number in {(0, 3): 1, (0, 2): 2, (0, 1): 3, (0, 0): 7, (1, 3): 4, (1, 0): 8}.items():
        canvas = Canvas(1, 1, (0, 1), (0, 3))
        canvas.draw(canvas.dots_at([(x, y)]), "")
        assert unicodedata.name(next(canvas.lines()).plain) == f"BRAILLE PATTERN DOTS-{number}"


def test_a_line_from_far_outside_crosses_the_canvas_unbroken():
    canvas = Canvas(10, 5, (0, 1), (0, 1))
    assert canvas.dots_along([(-1e9, -1e9), (1e9, 1e9)]) == [(x, 19 - x) for x in range(20)]


@settings(max_examples=60)
@given(st.lists(places, max_size=5))
def test_a_line_holds_its_corners_and_stays_on_the_canvas(points):
    canvas = Canvas(7, 3, (0, 1), (0, 1))
    dots = canvas.dots_along(points)
    assert set(canvas.dots_at(points)) <= set(dots)
    assert all(0 <= x < 14 and 0 <= y < 12 for x, y in dots)
