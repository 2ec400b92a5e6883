"""The `mlhet` command: assembles the commands, and turns errors into exit statuses."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from mlhet.commands.catalog import COMMANDS, find_command, usage_text
from mlhet.commands.options import Ascii, example
from mlhet.core.errors import Cancelled, InputError
from mlhet.version import __version__
from mlhet.views.text import error_text, fault_text, plain_lines, terminal_needs_ascii


class _LazyGroup(TyperGroup):
    """Imports a command's module only when the command is asked for, which keeps every start quick."""

    def list_commands(self, ctx: Any) -> list[str]:
        return ["tui", *COMMANDS]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        # An unknown name loads them all, so that Typer can suggest the nearest.
        for name in [cmd_name] if cmd_name in self.list_commands(ctx) else COMMANDS:
            if name not in self.commands:
                self.add_command(find_command(name), name)
        return self.commands.get(cmd_name)


app = typer.Typer(
    cls=_LazyGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=example("mlhet tui", "mlhet samples sample_data && mlhet effect sample_data/scores.csv"),
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mlhet {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """How strong is a classifier, will it hold at another site, and does a biomarker improve who gets
    which treatment?"""


@app.command(epilog=example("mlhet tui", "mlhet tui sample_data/scores.csv"))
def tui(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Tables to open.")] = None,
    ascii_only: Ascii = False,
) -> None:
    """Open the app: every analysis, by keyboard."""
    raise typer.Exit(_open_app([str(path) for path in files or ()], ascii_only))


def _open_app(files: Sequence[str], ascii_only: bool = False) -> int:
    from mlhet.tui.launch import launch

    return launch(files, ascii_only or terminal_needs_ascii())


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        # With no option there is nothing to parse, and Typer's parser would be a fifth of the launch.
        if list(arguments[:1]) == ["tui"] and not any(word.startswith("-") for word in arguments):
            return _open_app(arguments[1:])
        status = app(arguments, prog_name="mlhet", standalone_mode=False) or 0
    except typer.TyperException as error:
        message = usage_text(error.format_message())
        is_help = "\n" in message  # a group given no command
        stop = "" if message.endswith((".", "?")) else "."
        return _fail(message if is_help else f"Error: {message}{stop} See --help.", 2)
    except (InputError, OSError, MemoryError) as error:
        return _fail(f"Error: {error_text(error)}", 2)
    except (Cancelled, KeyboardInterrupt):
        status = 130
    except SystemExit:  # Typer's answer to a reader that has had enough, such as `head`
        return 0
    except Exception as error:
        return _fail(fault_text(error), 1)
    return _fail("Interrupted.", 130) if status == 130 else status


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
    # Importing Numba makes many objects and no garbage, and collecting them slows a short command by a third.
    gc.set_threshold(100_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
