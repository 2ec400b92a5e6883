"""The words that the tables of `itr explore`, `test` and `select` share, and what they mean."""

SIZE_P, ARM_P, CHANGES = "p (size)", "p (arm)", "Changes"

MARKER_GLOSSARY = {
    SIZE_P: (
        "Tests whether the size of the treatment effect varies with the marker, in any shape. One arm may "
        "still be better for everyone."
    ),
    ARM_P: "Tests whether which arm is better changes with the marker. Only then can it improve a rule.",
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


def what_changes(size: bool, better_arm: bool) -> str:
    return "the better arm" if better_arm else "the effect's size" if size else ""
