"""Cross-validated scores of three models of a diagnosis, at five sites. For effect and compare."""

import numpy as np

# Patients, controls, and how many SDs apart the site's classes are.
_SITES = {
    "north": (28, 32, 1.8),
    "east": (22, 26, 1.3),
    "south": (30, 30, 1.6),
    "west": (18, 24, 0.7),
    "central": (26, 24, 1.5),
}


def text() -> str:
    return simulate(_SITES, first_id=1, seed=11)


def simulate(sites: dict[str, tuple[int, int, float]], first_id: int, seed: int) -> str:
    """`score` is an SVM's decision value, `forest` a probability, and `clinical` a rating from 0 to 10."""
    random = np.random.RandomState(seed)
    lines = ["subject,site,diagnosis,score,forest,clinical"]
    for site, (patients, controls, d) in sites.items():
        for is_patient in random.permutation([True] * patients + [False] * controls):
            brain = d * (is_patient - 0.5) + random.normal()
            score = 0.7 * brain
            forest = 1 / (1 + np.exp(-(0.8 * brain + 0.4 * random.normal())))
            clinical = int(
                np.clip(round(4.5 + 0.5 * brain + 0.6 * (is_patient - 0.5) + 1.7 * random.normal()), 0, 10)
            )
            subject, diagnosis = f"sub-{first_id + len(lines) - 1:03}", "patient" if is_patient else "control"
            lines.append(f"{subject},{site},{diagnosis},{score:.4f},{forest:.3f},{clinical}")
    return "\n".join(lines) + "\n"
