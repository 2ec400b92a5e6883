"""The measures of treatment rules in plain words, by the label that they have in the tables."""

GLOSSARY = {
    "Marker": (
        "Each row asks whether adding that marker improves the rule, judged on patients that the rule was "
        "not fitted on.\n"
        "Value gain = mean of (R / π) × (1 if given the new rule's arm − 1 if given the old rule's), with R "
        "the outcome less its prediction and π the chance of the arm given\n"
        "NBI = mean R of the gain group − mean R of the loss group, weighted by 1 / π\n"
        "p = (1 + permutations with at least this gain) / (1 + permutations), but never below the p of the "
        "interaction test, which asks whether the better arm changes with the marker\n"
        "Adj. p = Benjamini and Hochberg's adjustment for the other candidates"
    ),
    "Term": (
        "The rule, in the markers' own units. The sign of the score picks the arm.\n"
        "Score = constant + the sum of weight × marker"
    ),
    "The rule": (
        "The mean outcome to expect if everyone were treated as the rule says, from held-out patients.\n"
        "IPW = the mean outcome of those who happened to get the recommended arm, weighted by 1 / π\n"
        "Doubly robust = the predicted outcome under that arm + those patients' residuals, weighted by 1 / π"
    ),
}
