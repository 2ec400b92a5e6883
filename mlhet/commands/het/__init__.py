"""`mlhet het`: a module for each of its commands."""

import typer

from mlhet.commands.het import curve, estimate, plan, predict, sites
from mlhet.commands.options import example

app = typer.Typer(
    help="Will a classifier hold at another site? Predict, measure and plan for heterogeneity.",
    no_args_is_help=True,
    epilog=example("mlhet het predict --d 2 --f 0.5", "mlhet het sites sample_data/sites.csv"),
)
for _module in predict, curve, estimate, sites, plan:
    app.add_typer(_module.app)
