"""Whether these subjects may be given to a model: not its own, and of one site if it harmonises."""

import numpy as np

from mlhet.core.data.assumptions.stop import Answer, Stop
from mlhet.core.data.design import Design
from mlhet.core.data.table import Table
from mlhet.core.errors import listing
from mlhet.core.heterogeneity.portable.model import FEWEST_OF_A_CLASS, SiteModel, sketched
from mlhet.core.result import Account

_ENOUGH_FOR_THE_SKETCH = 60
"""The sketch may miss a training site with fewer subjects, so such a site is recognised by name and size."""


def check_own_subjects(name: str, model: SiteModel, design: Design, table: Table, accepted: bool) -> Account:
    """`design` has the model's own columns."""
    if model.sketch.recognises(sketched(design.values, model.ranges)):
        sign = f"Some or all of these subjects are those that {name} was trained on"
    elif sites := _small_training_sites(model, table):
        sign = (
            f"By their site and number, the subjects of {listing(sites, 3)} are those {name} was trained on"
        )
    else:
        return Account()
    if accepted:
        return Account(cautions=(f"{sign}, so it seems better here than it is.",))
    raise Stop(
        table.source,
        f"{sign}, and it would seem better on them than it is. Leave out that model or those subjects; "
        "`mlhet het sites` gives their held-out scores.",
        "Or are they to be scored all the same?",
        (Answer("Score them", {"--own-subjects": ""}),),
    )


def check_harmonising(model: SiteModel, table: Table, n_subjects: int) -> Account:
    reason = "A harmonised model standardises each site by its own means and SDs"
    if len(sites := _sizes_by_site(model, table)) > 1:
        raise table.error(
            f"{reason}, and {model.site_column} holds several: {listing(sites, 4)}. Score one at a time."
        )
    if n_subjects < 2 * FEWEST_OF_A_CLASS:
        raise table.error(
            f"{reason}, which takes {2 * FEWEST_OF_A_CLASS} subjects or more. There are {n_subjects:,}."
        )
    note = (
        "The features were harmonised by all these rows, which must be one site, with about the same "
        "share of cases as the training sites."
    )
    return Account(notes=(note,))


def _small_training_sites(model: SiteModel, table: Table) -> list[str]:
    sizes = {name: cases + controls for name, cases, controls in model.sites}
    small = {name: size for name, size in sizes.items() if size < _ENOUGH_FOR_THE_SKETCH}
    here = _sizes_by_site(model, table) if small else {}
    return [name for name, size in small.items() if here.get(name) == size]


def _sizes_by_site(model: SiteModel, table: Table) -> dict[str, int]:
    """Empty unless the table has a column of the name that the sites had in training."""
    if not table.knows(model.site_column):
        return {}
    sites = table[model.site_column].groups()
    return {sites.names[k]: int(sites.counts[k]) for k in np.flatnonzero(sites.counts)}
