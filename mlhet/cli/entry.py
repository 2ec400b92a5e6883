"""The entry point: runs a command line, and turns errors into exit statuses."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mlhet.core.errors import Cancelled, InputError
from mlhet.core.work import BLAS_THREADS
from mlhet.views.text import error_text, fault_text, plain_lines, terminal_needs_ascii


def _open_app(files: Sequence[str], ascii_only: bool = False) -> int:
    from mlhet.tui.launch import launch

    return launch(files, ascii_only or terminal_needs_ascii())


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        # With no option there is nothing to parse, and Typer's parser would be a fifth of the launch.
        if list(arguments[:1]) == ["tui"] and not any(word.startswith("-") for word in arguments):
            return _open_app(arguments[1:])
        status = _parse_and_run(arguments)
    except (InputError, OSError, MemoryError) as error:
        return _fail(f"Error: {error_text(error)}", 2)
    except (Cancelled, KeyboardInterrupt):
        status = 130
    except SystemExit:  # Typer's answer to a reader that has had enough, such as `head`
        return 0
    except Exception as error:
        return _fail(fault_text(error), 1)
    return _fail("Interrupted.", 130) if status == 130 else status


def _parse_and_run(arguments: Sequence[str]) -> int:
    import typer

    from mlhet.cli.parser import parser

    # Typer exports no name for this class that all its versions have.
    usage_error: Any = typer.BadParameter.__base__
    try:
        return parser(arguments, _open_app)(arguments, prog_name="mlhet", standalone_mode=False) or 0
    except usage_error as error:
        message = error.format_message()
        is_help = "\n" in message  # a group given no command
        stop = "" if message.endswith((".", "?")) else "."
        return _fail(message if is_help else f"Error: {message}{stop} See --help.", 2)


def _fail(message: str, status: int) -> int:
    try:
        print(plain_lines(message, terminal_needs_ascii()), file=sys.stderr, flush=True)
    except OSError:  # the terminal is gone; a failed flush at exit would change the status
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    return status


def main() -> None:
    if sys.stdout is None:  # closed by the caller, as some schedulers do
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
    for name in ("SIGTERM", "SIGHUP"):  # stop as cleanly as on Ctrl-C, but leave `nohup` its effect
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    # Every analysis limits BLAS to one thread, and the threads that it would start spin while it loads.
    os.environ.setdefault(BLAS_THREADS, "1")
    # Imports create up to this many objects and no garbage. Collecting early slows a short command by a
    # third.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
