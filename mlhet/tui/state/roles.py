"""What a column can be to an analysis, and the analyses that a table's roles allow."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple


class ColumnRole(NamedTuple):
    key: str
    name: str
    meaning: str
    flags: tuple[str, ...]
    """The options that it fills in."""
    is_shared: bool = False
    """Whether several columns can have it."""
    usually: Literal["", "two names", "names", "numbers"] = ""
    """The kind of column that is offered first."""


ROLES = (
    ColumnRole("L", "label", "The true class of each subject", ("--label",), usually="two names"),
    ColumnRole("S", "score", "A classifier's output", ("--score",), True, "numbers"),
    ColumnRole("G", "site", "A site, or another group", ("--site", "--by"), usually="names"),
    ColumnRole("I", "id", "What names each subject", ("--id",)),
    ColumnRole("A", "arm", "The arm that a patient was randomised to", ("--arm",), usually="names"),
    ColumnRole("O", "outcome", "A trial's result, or the time to an event", ("--outcome",)),
    ColumnRole("E", "event", "Whether that time ended in the event", ("--event",), usually="two names"),
    ColumnRole("M", "marker", "Measured before randomisation", ("--markers", "--candidates"), True),
    ColumnRole("T", "time", "The follow-up time of a censored label", ("--time",), usually="numbers"),
    ColumnRole("K", "cluster", "What was randomised, if not the patient: a ward, say", ("--cluster",)),
    ColumnRole("W", "weight", "How many people a sampled row stands for", ("--sample-weight",)),
    ColumnRole("N", "count", "How many subjects a row of a frequency table is", ("--count",)),
    ColumnRole("C", "covariate", "To adjust the sites' comparison for", ("--covariates",), True),
    ColumnRole("X", "omit", "Not a feature, in the sites' comparison", ("--exclude",), True),
)
ROLE_OF_FLAG = {flag: role for role in ROLES for flag in role.flags}
NEVER_MARKERS = ("--arm", "--outcome", "--event", "--id", "--cluster")


class Use(NamedTuple):
    question: str
    pane: str
    command: str
    needs: tuple[str, ...]
    """Flags, each as often as it needs a column."""

    def lacking(self, values: Mapping[str, Sequence[str]]) -> str:
        short = [flag for flag in self.needs if len(values.get(flag, ())) < self.needs.count(flag)]
        names = (ROLE_OF_FLAG[flag].name + "s" * (short.count(flag) > 1) for flag in short)
        return ", ".join(dict.fromkeys(names))


_TRIAL = ("--arm", "--outcome", "--markers")
USES = (
    Use("How strong is this classifier?", "Effect", "effect", ("--label", "--score")),
    Use("Is one score better than another?", "Compare", "compare", ("--label", "--score", "--score")),
    Use("Will a classifier hold at another site?", "Sites", "het sites", ("--label", "--site")),
    Use("Who benefits from the treatment?", "Trial", "itr explore", _TRIAL),
    Use("Which rule should choose the treatment?", "Trial", "itr fit", _TRIAL),
)


def column_in(flag: str, word: str) -> str:
    """An event is given as its column, or as `column=value`."""
    return word.partition("=")[0] if flag == "--event" else word


def roles_by_column(values: Mapping[str, Sequence[str]]) -> dict[str, ColumnRole]:
    pairs = reversed(ROLE_OF_FLAG.items())
    return {column_in(flag, word): role for flag, role in pairs for word in values.get(flag, ())}
