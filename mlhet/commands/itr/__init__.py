"""`mlhet itr`: a module for each of its commands."""

from mlhet.commands.command import Group
from mlhet.commands.itr import evaluate, explore, fit, predict, select, test
from mlhet.commands.itr.shared import SAMPLE

itr = Group(
    "Treatment rules: which patients should get which arm, and by which markers.",
    [f"mlhet itr explore {SAMPLE} --markers crp,age", f"mlhet itr fit {SAMPLE} --markers crp,age"],
    {
        "explore": explore.explore,
        "fit": fit.fit,
        "predict": predict.predict,
        "evaluate": evaluate.evaluate,
        "test": test.test,
        "select": select.select,
    },
)
