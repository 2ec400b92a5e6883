"""Choosing files: the list follows the path as it is typed."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from mlhet.tui.dialogs.chooser import Chooser


def as_path(text: str) -> str:
    """Without the quotes, backslashes and outer spaces that come with a pasted path."""
    text = text.strip()
    with suppress(ValueError):
        if len(words := shlex.split(text)) == 1 and os.path.lexists(words[0]) and not os.path.lexists(text):
            return words[0]
    return os.path.expanduser(text)  # noqa: PTH111, which drops a final slash


def _is_folder(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):  # a link that cannot be followed
        return entry.is_dir()
    return False


def _entries(folder: str) -> list[str]:
    with suppress(OSError, ValueError), os.scandir(folder or ".") as found:
        names = (entry.name + "/" * _is_folder(entry) for entry in found)
        return [*sorted(names, key=str.casefold), "../"]
    return []


class FileChooser(Chooser):
    PROMPT = "Type part of a name, or a path"

    def __init__(self, title: str, chosen: Sequence[str] = (), *, many: bool = False) -> None:
        super().__init__(title, (), chosen if many else (), many=many)
        self._entries = cache(_entries)  # a large folder on a network is slow to list

    @property
    def typed(self) -> str:
        return as_path(self.entry.value)

    def matching(self, typed: str) -> list[str]:
        folder, part = os.path.split(typed)
        prefix = folder.rstrip("/") + "/" if folder else ""
        wanted = part.casefold()
        names = [
            name
            for name in self._entries(folder)
            if wanted in name.casefold() and (part or name[0] != "." or name == "../")
        ]
        names.sort(key=lambda name: (name.rstrip("/") != part, not name.casefold().startswith(wanted)))
        return [prefix + name for name in names]

    def label(self, name: str) -> str:
        return name[name.rstrip("/").rfind("/") + 1 :]

    def action_mark(self) -> None:
        (self.action_accept if self._is_on_folder else super().action_mark)()

    def action_mark_all(self) -> None:
        self.mark_all([name for name in self.listed if not name.endswith("/")])

    def action_accept(self) -> None:
        if self._is_on_folder:
            folder = os.path.normpath(self.highlighted or ".")
            self.entry.value = "" if folder == "." else folder.rstrip("/") + "/"
            self.entry.cursor_position = len(self.entry.value)
        else:
            super().action_accept()

    @property
    def _is_on_folder(self) -> bool:
        return (self.highlighted or "").endswith("/")
