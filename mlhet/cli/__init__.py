"""The `mlhet` command in a shell: parsing, progress, showing the result, and exit statuses."""

from mlhet.cli.entry import main, run

__all__ = ["main", "run"]
