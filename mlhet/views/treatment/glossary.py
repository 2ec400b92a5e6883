"""The words that the tables of `itr explore`, `test` and `select` share, and what they mean."""

SIZE_P, ARM_P, SHIFT_P, CHANGES = "p (size)", "p (arm)", "p (shift)", "Changes"

MARKER_GLOSSARY = {
    SIZE_P: (
        "Tests whether the size of the treatment effect varies with the marker, in any shape. One arm may "
        "still be better for everyone."
    ),
    ARM_P: "Tests whether which arm is better changes with the marker. Only then can it improve a rule.",
    SHIFT_P: (
        "Tests whether the marker moves the effect where the present rule is a close call. That usually "
        "improves the rule, but it does not show that another arm is better for anyone."
    ),
    "p": "The p-value of the test that the marker improves the rule.",
    "Adj. p": "The p-value, allowing for the other markers that were tried (the false discovery rate).",
    CHANGES: "What the marker was shown to change, once the other markers are allowed for.",
    "Value gain": "How much better the mean outcome of held-out patients is with the marker in the rule.",
    "Moved": "The share of patients whose recommendation changes when the marker joins the rule.",
    "Gain/loss": "Of the patients who move, how many happened to get the new arm, and how many the old.",
    "NBI": "The net benefit index: how much better those who got the new arm did than those who got the old.",
    "Perms": "The permutations made. They stop early once p is plainly large, or very small.",
    "Subgroup": "Cut at round numbers near the marker's quantiles, without regard to the outcome.",
}
EXPLORE_GLOSSARY = MARKER_GLOSSARY | {
    "p": "Tests whether the advantage varies along the marker. It is adjusted for the number of markers.",
    "Subgroup": "Cut at --cuts, or else at round numbers near the marker's quantiles.",
    "Advantage": "How much better the first arm does than the second. Above 0 favours it, for any outcome.",
    "Ratio": "The relative effect: the first arm's risk, or mean, over the second's. 1 is no effect.",
    "Baseline risk": "How badly the markers predict that a patient will do, whatever the arm.",
}


def what_changes(size: bool, better_arm: bool, close_calls: bool = False) -> str:
    return "better arm" if better_arm else "close calls" if close_calls else "effect size" if size else ""
