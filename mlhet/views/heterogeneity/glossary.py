"""The heterogeneity model's measures in plain words, by the label that they have in the tables."""

_G = "g = (1 + (H − 1)·f) / H, for H training sites"
_LENGTH = f"√(g·d² + 2p / (H·n)), where {_G}"
_RECENTRED = (
    "The threshold is set anew at the test site, midway between its class means. That needs labelled "
    "subjects there.\n"
    "Specificity = Φ(t), at t = half the test sample's d"
)
_FROZEN = (
    "The threshold stays where training put it, as in a deployed model. Patients of a new subtype score "
    "lower, so it is the sensitivity that falls.\n"
    "Specificity = Φ(t), at t = half the training sample's d"
)

EQUATIONS = {
    "One site, ideal": (
        "A model with perfect weights, trained and tested within one homogeneous site. d is the distance "
        "between the classes' scores, in standard deviations.\n"
        "Accuracy = Φ(d / 2) and AUC = Φ(d / √2), with Φ the normal distribution function"
    ),
    "Training, ideal": (
        f"A model pooled over the training sites, cross-validated on those same sites.\nd·√g, with {_G}"
    ),
    "Test, ideal": (
        "That model on a test sample of H sites, T of which it saw in training.\n"
        f"(T/H)·d·√g + (1 − T/H)·d·f / √g, with {_G}"
    ),
    "Re-centred, ideal": _RECENTRED,
    "Frozen, ideal": _FROZEN,
    "Training, finite": (
        "The pooled model on its own sites, with weights learned from p features and n subjects per class at "
        f"each site.\ng·d² / {_LENGTH}"
    ),
    "Test, finite": (
        "That model on the test sample. Noise in its weights costs more the more features there are.\n"
        f"((T/H)·g + (1 − T/H)·f)·d² / {_LENGTH}"
    ),
    "Re-centred, finite": f"With weights learned from finite data. {_RECENTRED}",
    "Frozen, finite": f"With weights learned from finite data. {_FROZEN}",
    "Ceiling": (
        "The accuracy at a new site with unlimited training sites: only the shared part of the pattern "
        "carries over. The rows above are for H sites.\n"
        f"Φ(d·√f / 2); above, Φ(d′ / 2) with d′ = f·d² / {_LENGTH}"
    ),
    "Training": "The cross-validated accuracy in training, as an effect size.\nd = 2·Φ⁻¹(accuracy)",
    "Test": (
        "The accuracy on an independent sample. Its fall from training gives f, the share of the disease "
        "pattern that two sites have in common: 1 is identical, 0 unrelated, and below 0 opposed.\n"
        "f = cos(angle of heterogeneity); with one training site, f = test d / training d"
    ),
    "Subtypes": (
        "How many homogeneous groups a sample of this size holds: its size over that of the largest sample "
        "that is still homogeneous."
    ),
    "z": "The study's accuracy less the curve's, in sampling SDs. Beyond ±1.96 it is off the curve.",
    "shared": "Features whose weights all have one sign, and are at least a third of the largest of them.",
    "specific": "Features that some vectors lack: a weight is under a third of the feature's largest.",
    "opposed": "Features with weights of both signs that are each at least a third of the largest.",
    "minor": (
        "Features whose weights are all below the cutoff, once each vector is scaled to a root mean "
        "square of 1."
    ),
    "Accuracy": "The mean of sensitivity and specificity, with the threshold midway.\nAccuracy = Φ(d / 2)",
    "AUC": "The chance that a random case scores above a random control.\nAUC = Φ(d / √2)",
    "d": "The distance between the classes' mean scores, in standard deviations.\nd = 2·Φ⁻¹(accuracy)",
}
