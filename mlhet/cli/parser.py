"""Typer's parser, made from the commands' declared options. It splits the words; the options check them."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from mlhet.cli.showing import Ascii, Showing, run_and_show
from mlhet.commands.catalog import COMMANDS, find
from mlhet.commands.command import Command, Group
from mlhet.core.data.options import Setting, settings_in, user_path
from mlhet.core.errors import InputError, listing
from mlhet.version import __version__
from mlhet.views.text import plain, shell_quoted

_HELP = ["-h", "--help"]
_METAVARS = {int: "N", float: "X", Path: "FILE"}
_ROLE_METAVARS = {"column": "COLUMN", "level": "VALUE", "folder": "DIR"}


def parser(arguments: Sequence[str], open_app: Callable[[Sequence[str], bool], int]) -> Callable[..., Any]:
    """With only the command that `arguments` name, so that a start imports only what it needs.

    Help, completion and a mistyped name get all the commands.
    """
    names = [name for name in arguments[:1] if name in COMMANDS] or COMMANDS
    line = " ".join(map(shell_quoted, ["mlhet", *arguments]))
    app = _typer(
        "How strong is a classifier, will it hold at another site, and does a biomarker improve who gets "
        "which treatment?",
        ["mlhet tui", "mlhet samples sample_data && mlhet effect sample_data/scores.csv"],
    )
    app.callback()(_root)

    @app.command(epilog=_epilog(["mlhet tui", "mlhet tui sample_data/scores.csv"]))
    def tui(
        files: Annotated[list[Path] | None, typer.Argument(metavar="FILE", help="Tables to open.")] = None,
        ascii: Annotated[bool, typer.Option("--ascii", help=Ascii.help)] = False,
    ) -> None:
        """Open the app: every analysis, by keyboard."""
        raise typer.Exit(open_app([str(path) for path in files or ()], ascii))

    for name in names:
        found = find(name)
        if isinstance(found, Group):
            group = _typer(found.description, found.examples)
            for member, command in found.members.items():
                _add(group, member, command, line)
            app.add_typer(group, name=name, short_help=found.description)
        else:
            _add(app, name, found, line)
    app.command(epilog=_epilog(["mlhet samples sample_data"]))(samples)
    return _leaving_words(typer.main.get_command(app))


def _leaving_words(command: Any) -> Any:
    """Typer converts every value with Pydantic, whose import is a quarter of a short command's time.

    Our options convert their own words, so Typer gets only what it must refuse or act on, such as --help.
    """

    def process_value(parameter: Any, context: typer.Context, value: Any) -> Any:
        if value is None and not parameter.required:
            return () if parameter.multiple or parameter.nargs == -1 else None
        is_given = isinstance(value, str | bool) or (isinstance(value, list | tuple) and len(value) > 0)
        if is_given and not (value and parameter.callback):
            return value
        return type(parameter).process_value(parameter, context, value)

    for parameter in command.get_params(typer.Context(command, help_option_names=_HELP)):
        parameter.process_value = partial(process_value, parameter)
        parameter.display_type = lambda context: ""  # or help would call each FILE a <list[str]>
    for member in getattr(command, "commands", {}).values():
        _leaving_words(member)
    return command


def _typer(description: str, examples: Sequence[str]) -> typer.Typer:
    return typer.Typer(
        help=description,
        epilog=_epilog(examples),
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": _HELP, "max_content_width": 100},
    )


def _epilog(examples: Sequence[str]) -> str:
    """`\\b` keeps the lines from being wrapped."""
    return "\n".join(["\b", "Examples:" if len(examples) > 1 else "Example:", *(f"  {e}" for e in examples)])


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mlhet {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def samples(
    folder: Annotated[
        str, typer.Argument(metavar="DIR", help="The folder to write to. It is created if needed.")
    ],
    force: Annotated[bool, typer.Option("--force", help="Replace other files of the same names.")] = False,
) -> None:
    """Write the sample files, which are all simulated."""
    from mlhet.files.samples import write_samples

    for path, description in write_samples(_path(folder, "DIR"), replace=bool(force)).items():
        print(f"{plain(str(path))}\n    {description}")


def _add(app: typer.Typer, name: str, command: Command, line: str) -> None:
    def call(**given: Any) -> None:
        for setting in settings:
            given[setting.name] = _value(setting, given[setting.name])
        run_and_show(command, given, line)

    own = [setting for setting in command.settings if setting.name != "force"]  # which `Showing` has too
    settings = (*own, *settings_in(Showing))
    parameters = list(map(_parameter, settings))
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    described = command.description  # given twice, or a list of commands cuts it off with "..."
    app.command(name, help=described, short_help=described, epilog=_epilog(command.examples))(call)


def _value(setting: Setting, typed: Any) -> Any:
    """An option's word, or its words where the parser collects them. None if it was not given."""
    words = [] if typed is None else list(typed) if isinstance(typed, list | tuple) else [typed]
    if setting.kind is Path:
        words = [_path(word, setting.flag) for word in words]
    if setting.repeated:
        return words or None
    if len(set(words)) > 1:
        example = f', as in {setting.flag}="{",".join(words)}"' if setting.kind is object else ""
        raise InputError(
            f"{setting.flag} is given more than once ({listing(words)}). Give it once{example}.", setting.flag
        )
    return words[0] if words else None


def _path(word: str, flag: str) -> Path:
    """A shell makes an empty word of a variable that is not set."""
    if word == "":
        raise InputError(f"{flag} needs a name, but was given an empty one.", flag)
    return user_path(word)


def _parameter(setting: Setting) -> inspect.Parameter:
    option = setting.option
    kind: Any = bool if setting.kind is bool else str
    shown_default = option.unset if setting.default is None else None if setting.switches else setting.default
    looks: dict[str, Any] = {
        "help": f"{option.help}  [default: {shown_default}]"
        if shown_default not in ("", (), None)
        else option.help,
        "show_default": False,
    }
    if not setting.switches:
        usual = _ROLE_METAVARS.get(option.role) or _METAVARS.get(setting.kind, "TEXT")
        looks["metavar"] = f"[{'|'.join(setting.choices)}]" if setting.choices else option.metavar or usual
    if setting.choices:
        looks["autocompletion"] = lambda incomplete: [c for c in setting.choices if c.startswith(incomplete)]
    flags = "/".join(setting.switches) or setting.flag
    declared = typer.Argument(**looks) if option.argument else typer.Option(flags, **looks)
    # A repeated number overrides the earlier one, as is usual. Repeated columns or classes are all kept.
    collects = setting.repeated or setting.listed or option.role in ("column", "level")
    return inspect.Parameter(
        setting.name,
        inspect.Parameter.KEYWORD_ONLY,
        annotation=Annotated[(list[kind] if collects else kind) | None, declared],
        default=inspect.Parameter.empty if setting.required else None,
    )
