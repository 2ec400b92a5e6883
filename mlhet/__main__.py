"""`python -m mlhet`."""

from mlhet.cli import main

main()
