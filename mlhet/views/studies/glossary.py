"""The studies' measures in plain words, by the label that they have in the tables."""

_UNLIMITED = "Scored on unlimited new subjects: d = w·(the subtype's pattern) / the length of w"

GLOSSARY = {
    "MC error": (
        "How far the mean may be from what unlimited replicates would give. Four times the replicates halve "
        "it.\nMC error = SD over independent replicates / √(their number)"
    ),
    "Correlation": (
        "How alike two sets of weights are: those of one SVM on the whole sample, and the mean of those of "
        "an SVM on each subsample. 1 would make pooling the same as averaging.\nPearson's r over the features"
    ),
    "Discriminative features": (
        "The features whose means differ between the classes in a replicate.\n"
        "Drawn evenly from min-share to max-share of all features"
    ),
    "C": (
        "The SVM's cost of a subject on the wrong side of the margin. A smaller C shrinks the weights more.\n"
        "The SVM minimises ½ w·w + C × the summed hinge losses"
    ),
    "d, one subtype (eq. 1)": f"The effect size of a model trained and tested on one subtype.\n{_UNLIMITED}",
    "d, at another (eq. 2)": "That model's effect size in the other subtypes.\nWith ideal weights, d·f",
    "d, pooled (eq. 3, 4)": (
        "The effect size of a model trained on H subtypes, in those subtypes.\n"
        "With ideal weights d·√g, where g = (1 + (H − 1)·f) / H"
    ),
    "d, test sample (eq. 5)": (
        "The pooled model's effect size in a test sample of H subtypes, T of which it saw in training.\n"
        "With ideal weights, (T/H)·d·√g + (1 − T/H)·d·f / √g"
    ),
    "Accuracy, test sample": (
        "The pooled model's accuracy in that test sample, with the threshold midway between its classes.\n"
        "(sensitivity + specificity) / 2, averaged over the subtypes"
    ),
    "Markers selected": "How many of the ten candidates the method keeps. Two of them matter.",
    "True discovery rate (TDR)": (
        "The share of the selected markers that matter.\nTDR = true markers selected / markers selected"
    ),
    "Matthews correlation (MCC)": (
        "How well the selection matches the true markers: 1 is exactly, 0 no better than chance.\n"
        "MCC = (TP·TN − FP·FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN)), counting markers"
    ),
    "Better arm given (CCR)": (
        "How often the final rule is right about a new patient.\n"
        "CCR = new patients who get their better arm / new patients"
    ),
    "X3 found": "The test's power: how often it finds the useful marker.\nTests passed / tests made",
    "X4 found": "The test's false-positive rate: how often it passes the useless marker.",
    "NBI of X3": (
        "The net benefit index of the useful marker: what patients gain when adding it changes their arm.\n"
        "NBI = mean outcome of the gain group − mean outcome of the loss group"
    ),
    "NBI of X4": "The net benefit index of the useless marker, which should be near 0.",
}

TABLE_GLOSSARY = {
    **GLOSSARY,
    "Runs": "The simulated trials behind our means.",
    "Size": GLOSSARY["Markers selected"],
    "TDR": GLOSSARY["True discovery rate (TDR)"],
    "MCC": GLOSSARY["Matthews correlation (MCC)"],
    "CCR": GLOSSARY["Better arm given (CCR)"],
}
"""The published tables use the paper's short names."""
