"""A rule that asks a few questions of the markers. A person can write one by hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from mlhet.core.data.design import Design, Variable
from mlhet.core.data.fields import require
from mlhet.core.data.names import name_of
from mlhet.core.errors import InputError, listing
from mlhet.core.treatment.rules.shapes.questions import Question
from mlhet.core.treatment.rules.shapes.shape import Description, Fields, RuleLayout, Shape
from mlhet.core.treatment.terms.bins import marker_values, values_by_name

MAX_DEPTH = 20


class Branch(NamedTuple):
    question: Question
    yes: "Node"
    no: "Node"


Node: TypeAlias = Branch | int
"""A leaf is the code of an arm."""


class _Visit(NamedTuple):
    node: Node
    path: tuple[tuple[Question, bool], ...]
    """The questions that lead to it, with their answers."""
    patients: np.ndarray


@dataclass(frozen=True, eq=False)
class Tree(Shape):
    name = title = learner = "tree"
    can_be_written_by_hand = True

    root: Node
    n_arms: int

    @property
    def questions(self) -> list[Question]:
        return [node.question for node in _nodes(self.root) if isinstance(node, Branch)]

    @property
    def with_missing(self) -> frozenset[str]:
        """Those for which every question that a missing value can reach has an answer."""

        def unanswered(node: Node) -> set[str]:
            if not isinstance(node, Branch):
                return set()
            question, yes, no = node.question, unanswered(node.yes), unanswered(node.no)
            if question.if_missing is None:
                return yes | no | {question.marker}
            taken, other = (yes, no) if question.if_missing else (no, yes)
            return taken | (other - {question.marker})

        return frozenset({question.marker for question in self.questions} - unanswered(self.root))

    def uses(self, marker: str) -> bool:
        return any(question.marker == marker for question in self.questions)

    def by_arm(self, markers: Design) -> np.ndarray:
        by_arm = np.full((len(markers.values), self.n_arms), np.nan)
        for node, _, patients in self._visits(markers):
            if not isinstance(node, Branch):
                by_arm[patients] = np.arange(self.n_arms) == node
        return by_arm

    def rounded(self, markers: Design) -> Self:
        values = values_by_name(markers)

        def rounded(node: Node) -> Node:
            if not isinstance(node, Branch):
                return node
            question = node.question.rounded(values[node.question.marker])
            return Branch(question, rounded(node.yes), rounded(node.no))

        return replace(self, root=rounded(self.root))

    def describe(self, markers: Design, arms: Sequence[str]) -> Description:
        values = values_by_name(markers)
        rows: list[tuple[str, str, str | None]] = []
        cases: dict[int, list[str]] = {}
        for node, path, patients in self._visits(markers):
            conditions = [question.words(answer, values[question.marker]) for question, answer in path]
            if not isinstance(node, Branch):
                cases.setdefault(node, []).append(" and ".join(conditions))
            if path:
                indent = "... " * (len(path) - 1) + ("and " if len(path) > 1 else "")
                advice = None if isinstance(node, Branch) else arms[node]
                rows.append((indent + conditions[-1], f"{patients.mean():.0%}", advice))
        # The arm that would take the most words is the one left to "otherwise".
        *named, rest = sorted(cases, key=lambda arm: len(" ".join(cases[arm])))
        sentences = [f"Give {arms[arm]} if {', or if '.join(cases[arm])}." for arm in named]
        sentences.append(f"Otherwise give {arms[rest]}." if named else f"Give everyone {arms[rest]}.")
        return Description(
            " ".join(sentences),
            ("If", "Patients", "Give"),
            rows,
            list(dict.fromkeys(question.marker for question in self.questions)),
            is_complete=True,
        )

    def borders(self, markers: Design, across: str, up: str) -> list[np.ndarray]:
        """Each cut, as far as the patients who are asked about it reach."""
        axes, values, lines = (across, up), values_by_name(markers), []
        points = np.column_stack([values[name] for name in axes])
        for node, _, patients in self._visits(markers):
            if not isinstance(node, Branch) or node.question.test != "above":
                continue
            asked = points[patients & ~np.isnan(points).any(axis=1)]
            if node.question.marker in axes and len(asked):
                ends = np.array([asked.min(axis=0), asked.max(axis=0)])
                ends[:, axes.index(node.question.marker)] = node.question.cut
                lines.append(ends)
        return lines

    def _visits(self, markers: Design) -> Iterator[_Visit]:
        values = marker_values(markers)
        waiting = [_Visit(self.root, (), np.ones(len(markers.values), bool))]
        while waiting:
            node, path, patients = visit = waiting.pop()
            yield visit
            if isinstance(node, Branch):
                j = markers.names.index(node.question.marker)
                yes, no = node.question.answers(markers.variables[j], values[j])
                waiting.append(_Visit(node.yes, (*path, (node.question, True)), patients & yes))
                waiting.append(_Visit(node.no, (*path, (node.question, False)), patients & no))

    def score_words(self, arms: Sequence[str]) -> str:
        return (
            f"the score is 1 for {arms[0]} and -1 for {arms[1]}"
            if len(arms) == 2
            else "the score is always 1"
        )

    def reported(self, layout: RuleLayout) -> Fields:
        return self.fields(layout)

    def fields(self, layout: RuleLayout) -> Fields:
        def written(node: Node) -> Fields | str:
            if not isinstance(node, Branch):
                return layout.arms[node]
            return {**node.question.fields(), "then": written(node.yes), "else": written(node.no)}

        return {"tree": written(self.root)}

    @classmethod
    def from_fields(cls, fields: Fields, layout: RuleLayout) -> Self:
        arms = list(layout.arms)
        tree = cls(_node_of(fields["tree"], arms), len(layout.arms))
        require(len(arms) == len(layout.arms), "arm")
        tree._check(layout.variables)
        return tree

    @classmethod
    def written_by_hand(cls, fields: Fields) -> tuple[Self, RuleLayout]:
        """The arms and the markers are those that the questions name."""
        arms: list[str] = []
        tree = cls(_node_of(fields, arms), len(arms))
        if len(arms) < 2:
            raise InputError(f"every answer leads to {listing(arms)}, and a rule needs two arms or more")
        levels: dict[str, tuple[str, ...]] = {}
        for question in tree.questions:
            levels[question.marker] = levels.get(question.marker, ()) + question.levels + question.others
        variables = [Variable(name, tuple(dict.fromkeys(each)) or None) for name, each in levels.items()]
        tree._check(variables)
        return tree, RuleLayout(variables, arms)

    def _check(self, variables: Sequence[Variable]) -> None:
        levels = {variable.name: set(variable.levels or ()) for variable in variables}
        for question in self.questions:
            require(question.marker in levels, "marker")
            if (
                question.test != "is_missing"
                and {*question.levels, *question.others} != levels[question.marker]
            ):
                raise InputError(
                    f"each question on {listing([question.marker])} must list the same levels, "
                    "under 'in' and 'not_in' together"
                )


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node, Branch):
        yield from _nodes(node.yes)
        yield from _nodes(node.no)


def _node_of(written: object, arms: list[str], depth: int = 0) -> Node:
    """An arm that is not yet among `arms` is added."""
    if depth > MAX_DEPTH:
        raise InputError(f"it asks over {MAX_DEPTH} questions in a row")
    if isinstance(written, dict):
        question = Question.from_fields(written)
        return Branch(question, *(_node_of(written[side], arms, depth + 1) for side in ("then", "else")))
    if not isinstance(written, str | int | float) or not (name := name_of(written)):
        raise InputError("'then' and 'else' must each be an arm's name, or another question")
    if name not in arms:
        arms.append(name)
    return arms.index(name)
