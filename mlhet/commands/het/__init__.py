"""`mlhet het`: a module for each of its commands."""

from mlhet.commands.command import Group
from mlhet.commands.het import apply, curve, estimate, fit, plan, pool, predict, sites

het = Group(
    "Will a classifier hold at another site? Predict, measure and plan for heterogeneity.",
    ["mlhet het predict --d 2 --f 0.5", "mlhet het sites sample_data/sites.csv"],
    {
        "predict": predict.predict,
        "curve": curve.curve,
        "estimate": estimate.estimate,
        "sites": sites.sites,
        "plan": plan.plan,
        "fit": fit.fit,
        "apply": apply.apply,
        "pool": pool.pool,
    },
)
