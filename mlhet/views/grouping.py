"""Charts of subjects, redrawn so that no person can be read back from a report that is handed over."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

FEWEST_IN_A_MARK = 5
_MOST_MARKS = 250


def along_curve(columns: "np.ndarray", pieces: int) -> "np.ndarray":
    """Points at even distances along a curve, in place of its corners.

    `columns` has a row each for x, y and whatever is carried along, such as the limits of a band.
    """
    import numpy as np

    columns = columns[:, np.isfinite(columns[:2]).all(axis=0)]
    if not columns.size:
        return columns
    distance = sum(np.abs(np.diff(each, prepend=each[0])) / (np.ptp(each) or 1) for each in columns[:2])
    distance = np.cumsum(distance)
    return np.array([np.interp(np.linspace(0, distance[-1], pieces + 1), distance, each) for each in columns])


def group_means(points: "np.ndarray") -> "tuple[np.ndarray, list[int]]":
    """The means and sizes of small groups of neighbours (microaggregation). `points` has rows x and y.

    A group is halved across its longer side for as long as both halves are large enough.
    """
    import numpy as np

    points = points[:, np.isfinite(points).all(axis=0)]
    fewest = max(FEWEST_IN_A_MARK, points.shape[1] // _MOST_MARKS)
    if points.shape[1] < fewest:
        return points[:, :0], []
    spread = np.where(np.ptp(points, axis=1) > 0, points.std(axis=1), 1)
    pending, groups = [points], []
    while pending:
        group = pending.pop()
        if group.shape[1] < 2 * fewest:
            groups.append(group)
        else:
            longer = np.argmax(group.std(axis=1) / spread)
            pending += np.array_split(group[:, np.argsort(group[longer], kind="stable")], 2, axis=1)
    return np.column_stack([group.mean(axis=1) for group in groups]), [group.shape[1] for group in groups]


def wider_bins(edges: "np.ndarray", counts: "np.ndarray") -> "tuple[np.ndarray, np.ndarray]":
    """Bins joined until the non-empty ones are full enough on average.

    Finer bins would show single subjects.
    """
    for width in (each for each in range(1, len(counts) + 1) if len(counts) % each == 0):
        joined = counts.reshape(-1, width).sum(axis=1)
        if (joined > 0).sum() * FEWEST_IN_A_MARK <= counts.sum():
            break
    return edges[::width], joined
