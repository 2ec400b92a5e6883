"""The best tree of depth 2, by trying every one (as in Zhou, Athey and Wager 2023).

With markers binned, the four leaves of any two questions are sums over a two-way table, so the search
takes one pass over the patients for each pair of markers.
"""

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.treatment.rules.shapes.questions import Question
from mlhet.core.treatment.rules.shapes.tree import Branch, Node, Tree
from mlhet.core.treatment.terms import families
from mlhet.core.treatment.terms.bins import bin_markers
from mlhet.core.treatment.terms.clusters import ClusterNoise
from mlhet.core.treatment.terms.dictionary import one_marker_block
from mlhet.core.treatment.terms.posterior import contrast_sd, whitened
from mlhet.core.treatment.terms.screening import promising_markers
from mlhet.core.work import Work

CUTS = 32
LEAF = 25
PRICE = 0.8
"""What a question must add to the sum of the scores, in SDs of the sum of a contrast between two arms."""
MOST_MARKERS = 50


def learn_tree(
    markers: Design,
    scores: np.ndarray,
    *,
    leaf: int | None = None,
    price: float = PRICE,
    clusters: np.ndarray | None = None,
    work: Work,
) -> Tree:
    """`scores` are patients by arms. A leaf holds at least `leaf` patients: 25, or fewer in a small trial."""
    patients, n_arms = scores.shape
    if len(markers.variables) > MOST_MARKERS:
        kept = promising_markers(one_marker_block(markers), whitened(scores)[0], MOST_MARKERS)
        markers = markers.select(kept)
    if clusters is not None:
        price *= np.sqrt(ClusterNoise(whitened(scores)[0], clusters).of_values(np.ones((1, patients)))[0])
    centred = scores - scores.mean(axis=1, keepdims=True)
    # Whole numbers add up exactly, so the same tree wins in whatever order they are added.
    whole = np.round(centred * (2**30 / (np.abs(centred).max() or 1)))
    search = _TreeSearch(
        markers,
        np.vstack([np.ones(patients), (whole[:, 1:] - whole[:, :1]).T]),
        leaf or int(np.clip(patients // 8, 5, LEAF)),
        float(np.round(price * contrast_sd(whole) * np.sqrt(patients))),
    )
    return Tree(search.best(work), n_arms)


class _TreeSearch:
    """A group of patients is summed as its count, then each later arm's score less the first arm's."""

    def __init__(self, markers: Design, values: np.ndarray, leaf: int, price: float) -> None:
        self.values, self.leaf, self.price = values, leaf, price
        self.binned = bin_markers(markers, CUTS + 1, most_levels=CUTS)
        self.states = self.binned.states.astype(np.intp)
        self.splits = (
            families.for_each_marker(self.binned, families.splits)[0] if len(self.states) else np.empty(0)
        )
        """Markers by questions by states: 1 where the answer is yes."""

    def best(self, work: Work) -> Node:
        everyone = np.ones(self.values.shape[1], bool)
        total = self.values.sum(axis=1)
        if not self.splits.size:
            return _best_arm(total)
        yes = self._yes(everyone)
        as_leaves = np.array([self._worth(yes), self._worth(total[:, None, None] - yes)])
        worth = np.maximum(as_leaves, self._best_second_questions(yes, total, work) - self.price).sum(axis=0)
        marker, split = np.unravel_index(worth.argmax(), worth.shape)
        if worth[marker, split] - self.price <= max(total[1:].max(), 0):
            return _best_arm(total)
        side = self.splits[marker, split][self.states[marker]] > 0
        return Branch(self._question(int(marker), int(split)), self._stump(side), self._stump(~side))

    def _best_second_questions(self, yes: np.ndarray, total: np.ndarray, work: Work) -> np.ndarray:
        """Answers by markers by first questions: those patients' worth under their best next question."""
        count, questions, size = self.splits.shape
        best = np.full((2, count, questions), -np.inf)
        for j in range(count):
            work.check()
            rows = self.states[j] * size
            tables = np.stack(
                [self._tally(rows + later, self.values, size**2) for later in self.states[j:]], 1
            )
            # Each has sums by second markers by first questions by second questions.
            yes_yes = self.splits[j] @ tables.reshape(len(total), -1, size, size) @ self.splits[j:].mT
            yes_no = yes[:, j, None, :, None] - yes_yes
            no_yes = yes[:, j:, None, :] - yes_yes
            no_no = (total[:, None] - yes[:, j])[:, None, :, None] - no_yes
            worth = [[self._worth(sums) for sums in row] for row in ((yes_yes, yes_no), (no_yes, no_no))]
            for answer in (0, 1):
                as_first = (worth[answer][0] + worth[answer][1]).max(axis=(0, 2))
                as_second = (worth[0][answer] + worth[1][answer]).max(axis=1)
                best[answer, j] = np.maximum(best[answer, j], as_first)
                best[answer, j:] = np.maximum(best[answer, j:], as_second)
        return best

    def _stump(self, patients: np.ndarray) -> Node:
        """The best tree of depth 1 for these patients."""
        total, yes = self.values @ patients, self._yes(patients)
        no = total[:, None, None] - yes
        worth = self._worth(yes) + self._worth(no)
        marker, split = np.unravel_index(worth.argmax(), worth.shape)
        if worth[marker, split] - self.price <= max(total[1:].max(), 0):
            return _best_arm(total)
        arms = (_best_arm(sums[:, marker, split]) for sums in (yes, no))
        return Branch(self._question(int(marker), int(split)), *arms)

    def _yes(self, patients: np.ndarray) -> np.ndarray:
        """Sums by markers by questions, over those of the patients who answer yes."""
        values, size = self.values * patients, self.splits.shape[2]
        tables = np.stack([self._tally(states, values, size) for states in self.states], 1)
        return (self.splits @ tables[..., None])[..., 0]

    def _worth(self, sums: np.ndarray) -> np.ndarray:
        """Of a leaf that gives its best arm."""
        return np.where(sums[0] >= self.leaf, sums[1:].max(axis=0, initial=0), -np.inf)

    def _question(self, marker: int, split: int) -> Question:
        has_missing = bool(self.binned.counts[marker][-1])
        return Question.of_states(self.binned.bins[marker], self.splits[marker, split] > 0, has_missing)

    @staticmethod
    def _tally(cells: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
        return np.array([np.bincount(cells, each, size) for each in values])


def _best_arm(sums: np.ndarray) -> int:
    return int(np.argmax([0, *sums[1:]]))
