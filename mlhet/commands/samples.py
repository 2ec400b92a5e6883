"""`mlhet samples`."""

from pathlib import Path
from typing import Annotated

import typer

from mlhet.commands.options import example
from mlhet.views.text import plain

app = typer.Typer()


@app.command(epilog=example("mlhet samples sample_data"))
def samples(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is not there.")]) -> None:
    """Write the sample files, which are all simulated."""
    from mlhet.files.samples import write_samples

    for path, description in write_samples(folder).items():
        print(f"{plain(str(path))}\n    {description}")
