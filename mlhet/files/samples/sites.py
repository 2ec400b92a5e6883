"""Brain measures of patients and controls at seven sites that share part of a pattern. For het sites."""

import numpy as np

# Patients and controls. One site enrolled no controls.
SITES = {
    "north": (70, 70),
    "east": (45, 55),
    "south": (60, 64),
    "west": (48, 26),
    "central": (34, 58),
    "coast": (40, 40),
    "island": (9, 0),
}
# The mean of each measure, in mm and ml.
_THICKNESSES = {
    "frontal": 2.7, "orbital": 2.6, "precentral": 2.5, "cingulate": 2.8, "insula": 3.0, "temporal": 2.8,
    "fusiform": 2.7, "entorhinal": 3.3, "parietal": 2.3, "precuneus": 2.4, "lingual": 2.0, "cuneus": 1.9,
}  # fmt: skip
_VOLUMES = {
    "hippocampus": 4.2, "amygdala": 1.7, "thalamus": 7.6, "caudate": 3.7, "putamen": 5.3, "pallidum": 1.9,
    "accumbens": 0.6, "ventricle": 9.0,
}  # fmt: skip
MEASURES = [*(f"{name}_thickness" for name in _THICKNESSES), *(f"{name}_volume" for name in _VOLUMES)]
_CORE = {"frontal": -3, "insula": -3, "temporal": -3, "cingulate": -2, "hippocampus": -3, "ventricle": 3}


def simulate() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each site's labels and measures, with d near 2 and f near 0.6."""
    random = np.random.RandomState(5)
    means = np.array([*_THICKNESSES.values(), *_VOLUMES.values()])
    sds = means * np.repeat([0.05, 0.1], [len(_THICKNESSES), len(_VOLUMES)])
    core = np.array([_CORE.get(name, 0) for name in (*_THICKNESSES, *_VOLUMES)])
    sites = {}
    for site, (patients, controls) in SITES.items():
        petal = random.normal(size=len(means)) * (core == 0)
        pattern = 1.8 * (0.6**0.5 * core / np.linalg.norm(core) + 0.4**0.5 * petal / np.linalg.norm(petal))
        is_patient = random.permutation([1] * patients + [0] * controls)
        scanner = 0.35 * random.normal(size=len(means))
        overall = 0.45 * random.normal(size=(len(is_patient), 1))
        noise = 0.9 * random.normal(size=(len(is_patient), len(means)))
        sites[site] = is_patient, means + sds * (scanner + overall + noise + np.outer(is_patient, pattern))
    return sites


def text() -> str:
    random = np.random.RandomState(6)
    lines = [",".join(["subject", "site", "diagnosis", "age", "sex", "tesla", "iq", *MEASURES])]
    for site, (labels, measures) in simulate().items():
        for is_patient, values in zip(labels, measures, strict=True):
            iq = round(random.normal(106 - 6 * is_patient, 14))
            cells = [
                f"sub-{len(lines):03}",
                site,
                "patient" if is_patient else "control",
                str(random.randint(18, 60)),
                "FM"[random.randint(2)],
                "1.5" if site in ("east", "coast") else "3",
                "" if site == "west" else str(iq),
                *("" if random.rand() < 0.002 else f"{value:.3f}" for value in values),
            ]
            lines.append(",".join(cells))
    return "\n".join(lines) + "\n"


def weights_text(site: str) -> str:
    """Mean-difference weights of one site, and of each half of it."""
    labels, measures = simulate()[site]

    def weights(rows: slice) -> np.ndarray:
        cases, controls = (measures[rows][labels[rows] == label] for label in (1, 0))
        return (cases.mean(axis=0) - controls.mean(axis=0)) / np.sqrt((cases.var(0) + controls.var(0)) / 2)

    columns = np.column_stack([weights(slice(None)), weights(slice(0, None, 2)), weights(slice(1, None, 2))])
    rows = (",".join([name, *(f"{w:.4f}" for w in row)]) for name, row in zip(MEASURES, columns, strict=True))
    return "\n".join(["feature,weight,half1,half2", *rows]) + "\n"
