"""`python -m benchmarks [TOPIC...] [--scaling]`: times beside the peers', as a Markdown table."""

import argparse
import compileall
import sys
from importlib import import_module

import mlhet
from benchmarks.harness import Row

TOPICS = ("app", "effects", "runs", "sites", "models", "solver", "treatment", "rules", "commands")
"""Each is a module here, with `rows()` and perhaps `scaling()`."""


def _time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    unit, size = next(((u, s) for u, s in (("s", 1), ("ms", 1e-3)) if seconds >= s), ("µs", 1e-6))
    return f"{float(f'{seconds / size:.3g}'):,g} {unit}"


def _line(row: Row) -> str:
    ratio = "" if row.theirs is None else f"{float(f'{row.theirs / row.ours:.3g}'):,g}x"
    target = "" if row.target is None else f"{float(f'{row.target:.3g}'):,g}x{'' if row.met else ' (missed)'}"
    return (
        f"| {' | '.join([row.work, _time(row.ours), row.peer, _time(row.theirs), ratio, target, row.note])} |"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"of {', '.join(TOPICS)}; all by default")
    parser.add_argument(
        "--scaling", action="store_true", help="instead, how time and memory grow with the input"
    )
    given = parser.parse_args()

    # pip does this for the peers when it installs them. A clone where Python may not write bytecode lacks it.
    compileall.compile_dir(mlhet.__path__[0], quiet=1)
    print("| Work | mlhet | Peer | Peer's time | Ratio | Target | Note |\n|---|--:|---|--:|--:|--:|---|")
    met = True
    for topic in given.topics or TOPICS:
        for row in getattr(
            import_module(f"benchmarks.{topic}"), "scaling" if given.scaling else "rows", list
        )():
            print(_line(row), flush=True)
            met &= row.met
    return 0 if met else 1


sys.exit(main())
