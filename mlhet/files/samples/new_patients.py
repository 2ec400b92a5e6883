"""Twelve new patients with the markers of trial.csv, to recommend an arm for."""

import numpy as np

from mlhet.files.samples.trial import as_csv, baseline


def text() -> str:
    patients = np.array([f"N{i + 1:02}" for i in range(12)])
    return as_csv({"patient": patients, **baseline(len(patients), np.random.RandomState(2022))})
