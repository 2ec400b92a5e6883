"""A table of published AUCs, each with a standard error, an interval or its classes' sizes."""

import math
import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from mlhet.core.data.cells import MISSING
from mlhet.core.data.codes import codes_beyond
from mlhet.core.data.column import Column
from mlhet.core.data.table import Table, refuse_two_roles
from mlhet.core.errors import InputError, flag_of, listing
from mlhet.core.heterogeneity.portable.centres import Centre
from mlhet.core.heterogeneity.portable.options import AucColumns
from mlhet.core.result import Account, Estimate
from mlhet.core.stats.intervals import auc_score_limit, auc_variance, logit_limits
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.scales import logit

_AUC = r"(roc_)?auc|auroc|c_?(stat(istic)?|index)"
_OF_AUC = rf"(({_AUC})_)?(95_)?(ci_?)?(95_)?"
_LIMIT = r"(_?95)?(_(ci|cl|limit|bound))?(_?95)?"
_USUAL_NAMES = {
    "name": r"(study|site|cent(re|er)|cohort)(_(name|id))?|name|(first_)?authors?|reference|paper|row_name",
    "auc": _AUC,
    "low": rf"{_OF_AUC}(low(er)?|lo|lb|lcl|lci|ll|l){_LIMIT}",
    "high": rf"{_OF_AUC}(high(er)?|upper|hi|ub|ucl|uci|ul|u){_LIMIT}",
    "se": rf"(({_AUC})_)?(sei?|std_?err(or)?|standard_error)(_({_AUC}))?",
    "positives": r"(n_?)?(pos(itives?)?|cases?|events?)|n1",
    "negatives": r"(n_?)?(neg(atives?)?|controls?|non_?(events?|cases?))|n0",
    "size": r"(total_)?(n|size|sample_?size|(n_)?subjects)(_total)?|total",
}
_SUMMARY = re.compile(r"(pooled|overall|total|summary|combined)( .*)?|all( rows| studies)?", re.IGNORECASE)


def studies_in(table: Table, given: AucColumns) -> tuple[list[Centre], Account]:
    named = _columns(table, given)
    titles = table[named["name"]].texts() if "name" in named else [""] * table.n_rows
    kinds = table["kind"].texts() if table.knows("kind") else titles  # as in mlhet's own CSV
    values = {role: _numbers(table[name]) for role, name in named.items() if role != "name"}
    notes = []
    if np.nanmin(values["auc"], initial=np.inf) > 1:
        values |= {role: values[role] / 100 for role in ("auc", "low", "high", "se") if role in values}
        notes.append("The AUCs were read as percentages.")
    studies, summaries, sources = [], [], Counter[str]()
    for row, title in enumerate(titles):
        name = title if title not in MISSING else f"study {row + 1}"
        if _SUMMARY.fullmatch(title) or _SUMMARY.fullmatch(kinds[row]):
            summaries.append(title or kinds[row])
            continue
        try:
            study, source = _study(name, {role: float(column[row]) for role, column in values.items()})
        except InputError as error:
            raise InputError(f"{table.origin.place(row)} ({listing([name])}): {error.message}") from None
        studies.append(study)
        sources[source] += 1
    for (name, *_), count in Counter((each.name, each.auc.value, each.sizes) for each in studies).items():
        if count > 1:
            raise table.error(f"{listing([name])} is listed twice with one AUC, and would count twice.")
    if summaries:
        notes.append(f"Rows that sum up the others were left out: {listing(summaries, 4)}.")
    counts = ", ".join(f"{count:,} from {source}" for source, count in sources.items() if source)
    notes.append(f"Standard errors: {counts or 'none'}.")
    used = ", ".join(f"{role} from {named[role]}" for role in _USUAL_NAMES if role in named)
    return studies, table.account(named.values()) + Account(notes=(f"Columns: {used}.", *notes))


def _numbers(column: Column) -> np.ndarray:
    """A study may well have 999 subjects, or an AUC of 99%, so only what is impossible can be a code."""
    return column.without_codes(dict.fromkeys(codes_beyond(column.values, 0, np.inf), "missing"))


def _columns(table: Table, given: AucColumns) -> dict[str, str]:
    named = {role: table.find(name, flag_of(role)) for role, name in vars(given).items() if name}
    refuse_two_roles([table[name] for name in named.values()], "--auc")
    for role, usual in _USUAL_NAMES.items():
        possible = table.named(usual, [name for name in table.names if name not in named.values()])
        if len(possible) > 1:  # such as the positive class's name, and its size
            possible = [name for name in possible if role == "name" or table[name].is_numeric]
        if role not in named and (possible or role == "auc"):
            named[role] = possible[0] if role == "name" else table.guess(usual, flag_of(role), possible)
    has_sizes = "positives" in named and ("negatives" in named or "size" in named)
    if not ("se" in named or {"low", "high"} <= set(named) or has_sizes):
        raise table.error(
            "Each AUC needs its precision. Name the columns of --low and --high, of --se, or of --positives "
            f"and --negatives. There are: {listing(table.names)}.",
            "--low",
        )
    return named


def _study(name: str, row: Mapping[str, float]) -> tuple[Centre, str]:
    """One study, and where its standard error came from. A study without any is listed, but not pooled."""
    auc, low, high, se, positives, negatives, size = (
        row.get(role, math.nan) for role in list(_USUAL_NAMES)[1:]
    )
    negatives = size - positives if math.isnan(negatives) else negatives
    if any(each < 0 or each > 1 for each in (auc, low, high)):
        raise InputError("an AUC and its limits lie from 0 to 1, or else all are percentages.")
    if low > auc or high < auc:
        raise InputError(f"the AUC of {auc:g} is not within its limits, {low:g} to {high:g}.")
    if se < 0 or se > 0.5:
        raise InputError(f"{se:g} is no standard error of an AUC, which is from 0 to 0.5.")
    if any(count < 1 or count % 1 > 0 or math.isinf(count) for count in (positives, negatives)):
        raise InputError(
            f"{positives:g} cases and {negatives:g} controls are not both whole numbers above 0."
        )
    sizes = None if math.isnan(positives + negatives) else (int(positives), int(negatives))

    # A limit of 0 or 1 was cut off there, and tells nothing.
    reaches = [abs(logit(end) - logit(auc)) for end in (low, high) if 0 < end < 1 and 0 < auc < 1]
    if 0 < auc < 1 and se > 0:
        source = "the table"
    elif any(reaches):
        source, se = "intervals", auc * (1 - auc) * sum(reaches) / len(reaches) / Z95
    elif sizes and min(sizes) > 1 and not math.isnan(auc):
        # With an estimate in place of the true AUC, each class loses a degree of freedom.
        inflation = positives * negatives / ((positives - 1) * (negatives - 1))
        source, se = "the classes' sizes", math.sqrt(inflation * auc_variance(auc, *sizes))
    else:
        source, se = "", math.nan
    if math.isnan(low + high) and source:
        low, high = logit_limits(auc, se)
        if sizes and se == 0:
            low, high = auc_score_limit(auc, *sizes), 1 - auc_score_limit(1 - auc, *sizes)
    return Centre(name=name, auc=Estimate(auc, low, high, se), counts=sizes, sizes=sizes), source
