"""Choosing files: the list follows the path as it is typed."""

import os
from collections.abc import Sequence
from contextlib import suppress

from mlhet.tui.dialogs.chooser import Chooser


class FileChooser(Chooser):
    PROMPT = "Type part of a name, or a path"

    def __init__(self, title: str, chosen: Sequence[str] = (), *, many: bool = False) -> None:
        super().__init__(title, (), chosen if many else (), many=many)

    def matching(self, typed: str) -> list[str]:
        folder, part = os.path.split(os.path.expanduser(typed))  # noqa: PTH111, which drops a final slash
        prefix = folder.rstrip("/") + "/" if folder else ""
        entries: list[str] = []
        with suppress(OSError, ValueError), os.scandir(folder or ".") as found:
            entries = [entry.name + "/" * entry.is_dir() for entry in found] + ["../"]
        wanted = part.casefold()
        names = [
            name
            for name in entries
            if wanted in name.casefold() and (part or name[0] != "." or name == "../")
        ]
        names.sort(key=lambda name: (name.rstrip("/") != part, name == "../", name.casefold()))
        return [prefix + name for name in names]

    def label(self, name: str) -> str:
        return name[name.rstrip("/").rfind("/") + 1 :]

    def action_mark(self) -> None:
        (self.action_accept if self._is_on_folder else super().action_mark)()

    def action_mark_all(self) -> None:
        self.listed = [name for name in self.listed if not name.endswith("/")]
        super().action_mark_all()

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
