"""The account of which sites, rows and columns an analysis uses, and why not the others."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mlhet.core.errors import listing

LACKING = "mostly missing at a site"


@dataclass(frozen=True)
class LeftOut:
    reason: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class SiteAudit:
    name: str
    n_positive: int
    n_negative: int
    missing: float
    """The share of this site's values that are missing, before any feature is left out."""
    lacks: tuple[str, ...]
    """The features that it mostly lacks."""
    left_out: str | None
    """Why the site takes no part, or None if it does."""


@dataclass(frozen=True)
class Audit:
    label: str
    site: str
    positive: str
    negative: str
    sites: tuple[SiteAudit, ...]
    features: tuple[str, ...]
    covariates: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    n_dropped: int
    """Rows without a label, a site or any feature."""
    site_auc: float
    """How well the label is told by the share of cases at the subject's site."""
    indicators: dict[str, str]
    """The features that stand for a category, and their columns."""

    def column_of(self, feature: str) -> str:
        """The table's column that a feature comes from: `sex` for the indicator `sex=M`."""
        return self.indicators.get(feature, feature)

    def cautions(self) -> Iterator[str]:
        """Nobody misses an id or a constant, but these are features that the user meant to have."""
        if lacking := [group for group in self.left_out if group.reason == LACKING]:
            yield not_used(lacking)

    def sentences(self) -> Iterator[str]:
        if others := [group for group in self.left_out if group.reason != LACKING]:
            yield not_used(others)
        if self.n_dropped:
            yield f"Rows left out for having no label, no site or no feature: {self.n_dropped:,}."
        for reason in dict.fromkeys(site.left_out for site in self.sites if site.left_out):
            names = listing(site.name for site in self.sites if site.left_out == reason)
            yield f"A site takes no part if {reason}: {names}."


def not_used(groups: Collection[LeftOut]) -> str:
    def names(group: LeftOut) -> str:
        return listing(group.names, 6) + (f" {len(group.names):,} in all" if len(group.names) > 6 else "")

    return "Not used as features: " + "; ".join(f"{names(g)} ({g.reason})" for g in groups) + "."
