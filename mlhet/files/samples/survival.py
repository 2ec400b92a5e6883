"""A trial of three cancer drugs in 900 patients, with censored survival; mutation and pdl1 decide."""

import numpy as np

from mlhet.files.samples.trial import as_csv


def simulated(n: int, seed: int, prefix: str) -> str:
    """Patients enter over two years, and the trial closes two years later. The old drop out most."""
    random = np.random.RandomState(seed)
    age = np.clip(random.normal(64, 9, n), 35, 88).round().astype(int)
    stage = random.choice(["III", "IV"], n, p=[0.35, 0.65])
    ldh = random.lognormal(5.4, 0.4, n).round().astype(int)
    mutation = random.rand(n) < 0.3
    pdl1 = (100 * random.beta(0.8, 1.1, n)).round().astype(int)
    arm = np.array(["chemo", "immuno", "targeted"])[random.permutation(n) % 3]
    log_hazard = (
        0.02 * (age - 64)
        + 0.5 * (stage == "IV")
        + 0.8 * np.log(ldh / 220)
        + (arm == "targeted") * np.where(mutation, -1.3, 0.4)
        + (arm == "immuno") * np.where(pdl1 >= 50, -1.0, 0.5)
    )
    death = 28 * (random.exponential(size=n) / np.exp(log_hazard)) ** (1 / 1.2)
    last_seen = np.minimum(random.uniform(24, 48, n), random.exponential(120 * np.exp(-0.04 * (age - 64))))
    return as_csv(
        {
            "patient": np.array([f"{prefix}{i + 1:03}" for i in range(n)]),
            "age": age,
            "sex": random.choice(["female", "male"], n, p=[0.42, 0.58]),
            "stage": stage,
            "ldh": ldh,
            "mutation": np.where(mutation, "yes", "no"),
            "pdl1": pdl1,
            "arm": arm,
            "months": np.minimum(death, last_seen).round(1),
            "status": np.where(death <= last_seen, "dead", "alive"),
        }
    )


def text() -> str:
    return simulated(900, 2022, "A")
