"""A rule's gain at sites that it was not learned on: a sentence, a section and JSON."""

import math
from collections.abc import Iterator
from typing import Any

from mlhet.core.data.names import natural_order
from mlhet.core.result import Estimate
from mlhet.core.treatment.rules.fitting import RuleFit
from mlhet.core.treatment.rules.new_site import FEWEST_TO_SHOW, SiteGain, SiteGains
from mlhet.views.report import Block, Forest, Paragraph, ReportTable, Section, StandsFor
from mlhet.views.text import cell_text
from mlhet.views.treatment.value import value_digits
from mlhet.views.treatment.wording import arm_words, measure

SITE_METHODS = (
    "The whole procedure was also repeated with whole sites held out, in up to five folds. The gains at the "
    "sites were pooled by random effects (Hartung and Knapp 2001), with a prediction interval for a new site."
)
_MOST_PRINTED = 20


def site_sentence(fit: RuleFit) -> str:
    """To follow the gain on held-out patients. Nothing without sites, or where that gain is not clear."""
    if not (fit.trial.conduct.sites and fit.held_out and fit.held_out.doubly_robust.gain.low > 0):
        return ""
    if fit.at_sites is None:
        return (
            "That is for these sites: they are too few, or too uneven, to tell whether it holds at a new one."
        )
    pooled, new, digits = fit.at_sites.pooled, fit.at_sites.new_site, value_digits(fit.held_out.doubly_robust)
    if math.isnan(pooled.low):
        return "No gain is shown for a new site: with whole sites held out, no rule was found."
    if not pooled.low > 0:
        return f"No gain is shown for a new site: at held-out sites it is {cell_text(pooled, digits)}."
    at_sites = f"At held-out sites the gain is {cell_text(pooled, digits)}"
    if math.isnan(new.low):
        return f"{at_sites}; two sites cannot show how much it varies."
    span = f"from {new.low:.{digits}f} to {new.high:.{digits}f}"
    return f"{at_sites}, {'and a new site should' if new.low > 0 else 'but a new site could'} see {span}."


def site_sections(fit: RuleFit) -> list[Section]:
    gains = fit.at_sites
    if gains is None or math.isnan(gains.pooled.low):
        return []
    return [Section("Sites", lambda: _blocks(fit, gains))]


def site_data(fit: RuleFit) -> dict[str, Any]:
    """As `gain` is, the gain is 0 with no interval where no rule was found."""
    if not (fit.trial.conduct.sites and fit.held_out):
        return {"new_site_gain": None, "new_site_range": None, "site_gains": None}
    gains = fit.at_sites
    nothing = None if fit.has_gain else Estimate(0.0)
    return {
        "new_site_gain": gains.pooled if gains else nothing,
        "new_site_range": gains.new_site if gains else nothing,
        "site_gains": gains and [{"site": site, "n": n, "gain": gain} for site, n, gain in _in_order(gains)],
    }


def _in_order(gains: SiteGains) -> list[SiteGain]:
    return sorted(gains.each, key=lambda each: natural_order(each.site))


def _blocks(fit: RuleFit, gains: SiteGains) -> Iterator[Block]:
    assert fit.held_out and fit.trial.conduct.sites
    labels, (column, count), each = fit.trial.labels, fit.trial.conduct.sites, _in_order(gains)
    rival = arm_words(labels)[fit.held_out.doubly_robust.better_arm]
    summaries = [("All held-out sites", gains.pooled)]
    summaries += [] if math.isnan(gains.new_site.low) else [("Range for a new site", gains.new_site)]
    title, is_long = (
        f"The gain over {rival} at each {column}, of a rule learned without it",
        len(each) > _MOST_PRINTED,
    )
    if is_long:
        yield ReportTable(
            f"The gain over {rival}, of rules learned at other sites",
            ("", "Gain"),
            summaries,
            value_digits(fit.held_out.doubly_robust),
        )
    yield Forest(
        title,
        "Gain",
        [(one.site, one.gain) for one in each],
        summaries,
        reference=0,
        details={"Patients": [one.patients for one in each]},
        stands_for=[StandsFor(column, one.site) for one in each],
        caption=f"Gains in the {measure(labels)}, with 95% intervals. Above 0 is better.",
        is_detail=is_long,
    )
    if small := count - len(each):
        yield Paragraph(f"Sites of under {FEWEST_TO_SHOW} patients ({small:,}) are pooled, but not listed.")
