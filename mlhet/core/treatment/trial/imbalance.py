"""Whether the markers foretell something that should have been left to chance: the arm, or a lost outcome."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from mlhet.core.data.design import Design
from mlhet.core.stats.whitening import principal_axes
from mlhet.core.treatment.trial.grouping import group_means
from mlhet.core.treatment.trial.prognosis import OutlookTerms


class Imbalance(NamedTuple):
    p_value: float
    """The p-value for no marker predicting it, alone or with the others."""
    explained: float
    """The share of its variance that the best term predicts, or all the lines together if that is more."""
    marker_p: np.ndarray
    """For each marker alone, allowing for the number of its terms."""

    def leading(self, level: float, most: int) -> list[int]:
        """The markers with a p-value under `level`, the plainest first."""
        return [
            j for j in np.argsort(self.marker_p, kind="stable")[:most].tolist() if self.marker_p[j] < level
        ]


def imbalance(
    markers: Design,
    terms: OutlookTerms,
    kind: np.ndarray,
    sites: np.ndarray | None,
    clusters: np.ndarray | None,
) -> Imbalance:
    """`kind` is a code for each patient, such as the arm. Patients are compared within their sites.

    Each kind is regressed on each term alone, and on all the lines together. Half of the p-value's allowance
    goes to each of the two, and Bonferroni's bound does the rest.
    """
    kinds = np.unique(kind)
    is_kind = (kind[:, None] == (kinds[:1] if len(kinds) == 2 else kinds)).astype(float)
    x, site = terms.values, np.zeros(len(kind), np.intp) if sites is None else sites
    if clusters is not None:  # a cluster's patients of one kind count as one
        cell = clusters * (kinds[-1] + 1) + kind
        _, first, cell = np.unique(cell * (site.max() + 1) + site, return_index=True, return_inverse=True)
        x, is_kind, site = group_means(x, cell), is_kind[first], site[first]
    site = np.unique(site, return_inverse=True)[1]
    x = x - group_means(x, site)[site]
    is_kind -= group_means(is_kind, site)[site]
    is_kind /= np.maximum(np.linalg.norm(is_kind, axis=0), 1e-100)
    df, squares = len(x) - site.max() - 1, np.einsum("ij,ij->j", x, x)

    def p_of(explained: np.ndarray, predictors: int) -> np.ndarray:
        """The F test of an R²."""
        if df <= predictors:
            return np.ones_like(explained)
        return is_kind.shape[1] * betainc((df - predictors) / 2, predictors / 2, np.clip(1 - explained, 0, 1))

    varies = squares > 1e-9 * len(x)
    alone = ((is_kind.T @ x) ** 2).max(axis=0) / np.where(varies, squares, np.inf)
    owner = markers.starts.searchsorted(terms.columns, "right") - 1
    marker_p = np.ones(len(markers.variables))
    np.minimum.at(marker_p, owner, p_of(alone, 1) * np.bincount(owner)[owner])
    p_value, explained = float(p_of(alone, 1).min()) * len(alone), float(alone.max())
    lines = x[:, : terms.n_lines][:, varies[: terms.n_lines]]
    if 1 < lines.shape[1] <= df / 2:
        along, axes = principal_axes(lines)
        together = ((is_kind.T @ lines @ axes) ** 2 / along).sum(axis=1).max()
        p_value = 2 * min(p_value, float(p_of(together, len(along))))
        explained = max(explained, 1 - (1 - together) * df / (df - len(along)))  # Wherry's adjustment
    return Imbalance(min(p_value, 1.0), explained, marker_p)
