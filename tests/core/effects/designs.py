"""Samples under each kind of study design, and a way to compare two whole reports."""

import json

import numpy as np
from scipy.special import expit

from mlhet.views import report_of
from mlhet.views.formats import render
from mlhet.views.report import Curves, Histogram


def drawn(n, seed=0):
    random = np.random.default_rng(seed)
    log_odds = random.normal(-0.8, 1.3, n)
    return (random.random(n) < expit(0.2 + 0.8 * log_odds)).astype(int), expit(log_odds), random


def followed(n, seed=0, competing=0.0):
    """The risks by time 1 are right. 1 is the event, 2 a competing one and 0 censored."""
    _, p, random = drawn(n, seed)
    ending = np.where(random.random(n) < p, 1, 2 * (random.random(n) < competing))
    time, lost = np.where(ending, random.random(n), 2), random.exponential(1.5, n)
    return ending * (time <= lost), p, np.minimum(time, lost), random


def numbers_in(result, skipped=()):
    """Every number of the JSON, and every point of every chart, by where it stands."""
    report, found = report_of(result), {}

    def walk(value, path):
        if isinstance(value, dict | list):
            for key, each in value.items() if isinstance(value, dict) else enumerate(value):
                if key not in skipped:
                    walk(each, (*path, key))
        elif isinstance(value, int | float):
            found[path] = value

    walk(json.loads(render(report, "json", {})), ())
    for at, chart in enumerate(report.blocks()):
        for series in chart.series if isinstance(chart, Curves) else ():
            walk(np.array([series.x, series.y, *(series.band or ())]).tolist(), (at, series.name))
        if isinstance(chart, Histogram):
            walk(np.array([each for _, each in chart.groups], float).tolist(), (at, "bins"))
        if getattr(chart, "spread", None):
            walk(np.asarray(chart.spread[1], float).tolist(), (at, "spread"))
    assert len(found) > 200
    return found


def extras(kind, n, random):
    return {
        "plain": {},
        "sites": {"by": random.integers(0, 3, n)},
        "fixed groups": {"by": random.integers(0, 2, n), "reference": 0},
        "subjects": {"id": random.integers(0, n // 2, n)},
        "shared subjects": {"id": np.arange(n) // 2, "by": np.arange(n) % 2, "reference": 0},
        "prevalence": {"prevalence": 0.1},
        "weights": {"sample_weight": random.uniform(1, 20, n)},
        "censored": {"time": random.exponential(1, n), "horizon": 1},
    }[kind]


KINDS = ["plain", "sites", "fixed groups", "subjects", "shared subjects", "prevalence", "weights", "censored"]
