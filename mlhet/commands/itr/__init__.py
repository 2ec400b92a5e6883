"""`mlhet itr`: a module for each of its commands."""

import typer

from mlhet.commands.itr import fit, predict, select, test

app = typer.Typer(help="Treatment rules: which patients should get which arm, and by which markers.")
for _module in fit, predict, test, select:
    app.add_typer(_module.app)
