"""The selection methods by name, their settings, and the markers that each chooses.

A simulation needs no more than `choose` and then `rule.learn_rule`.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from types import ModuleType

from mlhet.core.errors import InputError, check_count, listing
from mlhet.core.treatment.rules.learning import KERNELS
from mlhet.core.treatment.selection.forward import forward_selection, passes
from mlhet.core.treatment.selection.method import Choice, Settings
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, allowed_cores

TESTS = {"crossfit": "default.crossfit", "published": "published.nbi"}
METHODS = {
    **TESTS,
    "sas": "rivals.sas",
    "riskrfe": "rivals.risk_rfe",
    "l1-owl": "rivals.l1_owl",
    "owl": "rivals.owl",
}
"""Each method's module."""
MAX_PERMUTATIONS = 1_000_000
MAX_SPLITS = 50


def module_of(method: str) -> ModuleType:
    return import_module(f"mlhet.core.treatment.selection.{METHODS[method]}")


def choose(
    trial: Trial,
    existing: Sequence[int],
    candidates: Sequence[int],
    method: str,
    settings: Settings,
    work: Work,
) -> Choice:
    """What `select_markers` selects, without the work that only its report needs."""
    settings = replace(settings, decide_only=True)
    module = module_of(method)
    if method not in TESTS:
        return module.select(trial, existing, candidates, settings, work)
    tests = module.marker_tests(trial, settings, work)
    if method == "published":
        from mlhet.core.treatment.selection.published.shortcuts import selected_markers

        return Choice(majority([selected_markers(test, existing, candidates) for test in tests]))
    return forward_selection(tests[0], existing, candidates, settings, work)


def majority(selections: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """The markers in more than half of the selections, the most often chosen first."""
    votes = Counter(marker for selected in selections for marker in selected)
    return tuple(marker for marker, count in votes.most_common() if 2 * count > len(selections))


def settings_for(
    method: str,
    n_candidates: int,
    *,
    kernel: str = "auto",
    permutations: int | None = None,
    fdr: float | None = None,
    splits: int = 5,
    seed: int = 0,
    jobs: int | None = None,
) -> Settings:
    """Checked, with the method's defaults filled in. With `auto`, markers are judged by linear rules."""
    check_choice(method, list(METHODS), "--method")
    check_common(kernel, seed, jobs)
    check_count(splits, 1, MAX_SPLITS, "--splits")
    if fdr is None:
        fdr = module_of(method).FDR if method == "published" else 0.05
    if not 0 < fdr < 1:
        raise InputError(f"--fdr must be between 0 and 1, not {fdr}.", "--fdr")
    if permutations is None and method == "published":
        permutations = module_of(method).PERMUTATIONS
    elif permutations is None:
        permutations = min(max(999, 2 * fewest_permutations(n_candidates, fdr) + 1), MAX_PERMUTATIONS)
    check_count(permutations, 1, MAX_PERMUTATIONS, "--permutations")
    return Settings("linear" if kernel == "auto" else kernel, permutations, fdr, splits, seed, jobs)


def fewest_permutations(n_candidates: int, fdr: float) -> int:
    """With which one candidate's smallest p, 1 / (1 + permutations), can pass among so many."""
    return math.ceil(min(n_candidates / fdr, 1e15) * (1 - 1e-12)) - 1


def require_resolution(settings: Settings, n_candidates: int) -> None:
    if not passes(n_candidates / (1 + settings.permutations), settings.fdr):
        among = f" among {n_candidates:,} candidates" if n_candidates > 1 else ""
        raise InputError(
            f"With {settings.permutations:,} permutations the smallest p-value cannot pass{among} at "
            f"--fdr={settings.fdr:g}. That takes --permutations "
            f"{fewest_permutations(n_candidates, settings.fdr)} or more.",
            "--permutations",
        )


def check_common(kernel: str, seed: int, jobs: int | None) -> None:
    check_choice(kernel, KERNELS, "--kernel")
    check_count(seed, 0, 2**64, "--seed")
    allowed_cores(jobs)


def check_choice(value: object, allowed: Sequence[str], option: str) -> None:
    if value not in allowed:
        raise InputError(f"{option} must be one of {listing(allowed)}, not {listing([value])}.", option)
