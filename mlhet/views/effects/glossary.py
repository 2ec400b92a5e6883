"""Each measure in plain words, with its formula, by the label that it has in the tables."""

_PHI = "Φ is the normal distribution function."

_PREDICTION = (
    "Where the true value of a new group, such as another site, is expected 95 times in 100.\n"
    "Pooled value ± t × √(τ² + its variance), widened for the uncertainty of τ"
)

GLOSSARY = {
    "AUC": (
        "The chance that a random positive subject scores higher than a random negative one: "
        "0.5 is guessing, 1 is perfect. It needs no threshold.\n"
        "AUC = (pairs in the right order + ½ tied pairs) / all pairs"
    ),
    "Concordance": (
        "Of two subjects, the chance that the one whose event comes first has the higher score. Only events "
        "up to the horizon count.\nUno's C: each pair is weighted by 1 / the chance that both were followed"
    ),
    "Avg. precision": (
        "The PPV at each positive subject's own score, averaged. Guessing gives the prevalence, and 1 is "
        "perfect.\nAP = the area under the curve of PPV against sensitivity"
    ),
    "Mean (macro)": "The mean of the classes' AUCs, each against the rest. Every class counts equally.",
    "Censored": (
        "Those last seen before the horizon without an event. Those who stayed are weighted up to make up "
        "for them."
    ),
    "Difference [95% CI]": "The group's value less that of the reference group.",
    "Partial AUC": (
        "The area under the ROC curve over a range of specificity only. At best it is the range's width.\n"
        "pAUC = the integral of sensitivity over that range"
    ),
    "McClish AUC": (
        "The partial AUC on the scale of a whole one: 0.5 is guessing, 1 is perfect.\n"
        "½ (1 + (pAUC − chance) / (perfect − chance))"
    ),
    "Sensitivity": (
        "The share of positive subjects that are found: their score is at or above the threshold.\n"
        "Sensitivity = TP / (TP + FN)"
    ),
    "Specificity": (
        "The share of negative subjects that are cleared: their score is below the threshold.\n"
        "Specificity = TN / (TN + FP)"
    ),
    "Balanced acc.": (
        "The accuracy if both classes were equally large. Guessing gives 0.5, whatever the class sizes.\n"
        "Balanced accuracy = (sensitivity + specificity) / 2"
    ),
    "Accuracy": (
        "The share of all subjects that are classed rightly. It flatters when one class is much larger.\n"
        "Accuracy = (TP + TN) / N"
    ),
    "PPV": (
        "The chance that a subject who is called positive really is positive, at a prevalence of P.\n"
        "PPV = P·sensitivity / (P·sensitivity + (1 − P)(1 − specificity))"
    ),
    "NPV": (
        "The chance that a subject who is called negative really is negative, at a prevalence of P.\n"
        "NPV = (1 − P)·specificity / ((1 − P)·specificity + P(1 − sensitivity))"
    ),
    "d_ML1": (
        "Cohen's d of the scores: how many standard deviations lie between the two classes' means. "
        "A few extreme scores can move it a lot.\n"
        "d_ML1 = (mean of positives − mean of negatives) / pooled SD"
    ),
    "d_ML2 balanced": (
        "The distance between two normal curves that would give this balanced accuracy. "
        f"It depends on the threshold.\nd = 2 Φ⁻¹(balanced accuracy). {_PHI}"
    ),
    "d_ML2 total": (
        "The distance between two normal curves that would give this accuracy. "
        f"Unequal classes can inflate it.\nd = 2 Φ⁻¹(accuracy). {_PHI}"
    ),
    "d_ML AUC": (
        "The distance between two normal curves that would give this AUC. "
        "It uses only the order of the scores, so neither their scale nor outliers affect it.\n"
        f"d = √2 Φ⁻¹(AUC). {_PHI}"
    ),
    "Mean difference": (
        "How far apart the two classes are, in the scores' own units.\n"
        "Δy = mean of positives − mean of negatives"
    ),
    "Pooled SD": (
        "The typical spread of scores within a class.\n"
        "s² = the mean of the two variances, weighted by n − 1 (or equally, with --pooled-sd=equal)"
    ),
    "Hedges' g": "d_ML1 without its small upward bias in small samples.\ng ≈ d_ML1 × (1 − 3 / (4N − 9))",
    "Common language": (
        "The AUC that these means and SDs would give if both classes were normal.\n"
        f"CL = Φ(Δy / √(sum of the two variances)). {_PHI}"
    ),
    "Threshold": (
        "A score at or above it is called positive. Raising it trades sensitivity for specificity.\n"
        "Youden's threshold maximises sensitivity + specificity − 1."
    ),
    "AUC difference": (
        "The first AUC less the second. DeLong's test allows for scores that come from the same subjects.\n"
        "z = difference / √(var1 + var2 − 2 cov)"
    ),
    "Holm p": (
        "The p-value, raised to allow for the number of pairs tested.\n"
        "The i-th smallest of k p-values is multiplied by k − i + 1, and none may fall below the one before."
    ),
    "f": (
        "The fraction of the disease pattern that a training and a test sample share: 1 is all, 0 is none.\n"
        "f = d_test / d_train for one training site, and at most 1; the angle of heterogeneity is arccos f"
    ),
    "Pooled": (
        "The typical value in a group, allowing for real differences between groups.\n"
        "The mean of the groups' values (of AUCs, their logits), weighted by 1 / (variance + τ²)"
    ),
    "New site": _PREDICTION,
    "New group": _PREDICTION,
    "Called +": "Those whose score is at or above the threshold.",
    "Called −": "Those whose score is below the threshold.",
    "Found": "Positive subjects whom the model calls positive (true positives, TP).",
    "Missed": "Positive subjects whom the model calls negative (false negatives, FN).",
    "False alarms": "Negative subjects whom the model calls positive (false positives, FP).",
    "Cleared": "Negative subjects whom the model calls negative (true negatives, TN).",
    "Left out": "Rows that lack a class, a score or an id. They count in no measure.",
    "Cross-validated": "Each subject is judged at a threshold that was chosen without them. Report these.",
    "d": "How many standard deviations lie between the means of two normal curves of equal width.",
    "SD of the accuracy": "How far the accuracy strays between samples of this size.\n√(A(1 − A) / N)",
    "Ratio of d": "The effect size in the test sample over that in the training sample, both from the AUC.",
    "Angle": "The angle between the two samples' disease patterns, in degrees.\narccos f",
    "Brier score": (
        "The mean squared error of the probabilities: 0 is perfect. Poor ranking and poor calibration both "
        "raise it.\nBrier = the mean of (outcome − probability)²"
    ),
    "Scaled Brier": (
        "The share of the squared error that the model removes, against giving everyone the prevalence. "
        "1 is perfect, and below 0 it does harm.\n1 − Brier / (prevalence × (1 − prevalence))"
    ),
    "Observed/expected": (
        "The positives that occurred over those that the model expected. Above 1, its probabilities are too "
        "low.\nO/E = the number of positives / the sum of the probabilities"
    ),
    "Intercept": (
        "What must be added to every log odds to make the probabilities right on average. It should be 0.\n"
        "logit P(positive) = intercept + logit p"
    ),
    "Slope": (
        "It should be 1. Below 1 the probabilities are too extreme, as after overfitting; above 1, too "
        "cautious.\nlogit P(positive) = a + slope × logit p"
    ),
    "Treat from": (
        "The risk at which you would act. 10% says that finding one case is worth nine false alarms.\n"
        "Net benefit = (true positives − false positives × t / (1 − t)) / N"
    ),
    "Treat all": "The net benefit of acting on everyone. To be of use, a model must beat both this and 0.",
    "Concordance difference": (
        "The first concordance less the second. Above 0, the first model is the better."
    ),
    "Brier difference": "The first Brier score less the second. Below 0, the first model is the better.",
    "I²": (
        "The share of the groups' differences that is real and not sampling noise.\n"
        "I² = τ² / (τ² + a group's typical variance)"
    ),
}
