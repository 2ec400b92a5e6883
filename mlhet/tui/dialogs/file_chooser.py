"""Choosing files: the list follows the path as it is typed, and looks in the folders below it too."""

import os
import shlex
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial

from mlhet.core.work import Work
from mlhet.tui.dialogs.chooser import Chooser
from mlhet.tui.job import Job
from mlhet.tui.shell import shell_of
from mlhet.tui.state.offer import Offer
from mlhet.tui.widgets.choice_list import ChoiceList

_MOST_FILES_BELOW = 50_000
_LONGEST_SEARCH = 3
"""In seconds. A home folder on a network may hold millions of files."""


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


def _files_below(folder: str, work: Work) -> list[str]:
    """Those of the nearest folders first. Hidden folders and links to folders are passed over."""
    found: list[str] = []
    pending, deadline = deque([""]), time.monotonic() + _LONGEST_SEARCH
    while pending and len(found) < _MOST_FILES_BELOW and time.monotonic() < deadline:
        work.check()
        inner = pending.popleft()
        names = [inner + name for name in _entries(folder + inner) if not name.startswith((".", "__"))]
        pending += (name for name in names if name[-1] == "/" and not os.path.islink(folder + name[:-1]))  # noqa: PTH114
        found += (name for name in names if inner and name[-1] != "/")
    return found


class _FileList(ChoiceList):
    PROMPT = "Type part of a name, or a path"

    def __init__(self, offer: Offer, start: str) -> None:
        super().__init__(offer, start)
        self._entries = cache(_entries)  # a large folder on a network is slow to list
        self._searches: dict[str, Job] = {}
        self._folder = ""
        self._wants_first_match = False

    @property
    def typed(self) -> str:
        return as_path(self.entry.value)

    def matching(self, typed: str) -> list[str]:
        folder, part = os.path.split(typed)
        self._folder, wanted = folder.rstrip("/") + "/" if folder else "", part.casefold()
        names = [
            name
            for name in self._entries(folder)
            if wanted in name.casefold() and (part or name[0] != "." or name == "../")
        ]
        names.sort(key=lambda name: (name.rstrip("/") != part, not name.casefold().startswith(wanted)))
        # A file may be newer than the listing, or in a folder that may not be listed.
        if part not in names and os.path.isfile(typed):  # noqa: PTH113
            names.insert(0, part)
        if wanted:
            below = self._search().value or ()
            names += (name for name in below if all(word in name.casefold() for word in wanted.split()))
        return [self._folder + name for name in names]

    def _search(self) -> Job:
        if self._folder not in self._searches:
            for earlier in self._searches.values():
                earlier.work.cancel()
            self._searches = {self._folder: Job(self, partial(_files_below, self._folder), self._searched)}
        return self._searches[self._folder]

    def _searched(self, job: Job) -> None:
        if job in self._searches.values():
            at = self.list.highlighted
            self.narrow()
            self.list.highlighted = at or self.list.highlighted
            if self._wants_first_match:
                self._wants_first_match = False
                super().action_accept()

    def on_unmount(self) -> None:
        for search in self._searches.values():
            search.work.cancel()

    def label(self, name: str) -> str:
        return name.removeprefix(self._folder)

    def action_mark(self) -> None:
        (self.action_accept if self._is_on_folder else super().action_mark)()

    def action_mark_all(self) -> None:
        self.toggle([name for name in self.listed if not name.endswith("/")])

    def action_accept(self) -> None:
        is_searching = self.typed and self._search().is_running()
        if not self.highlighted:  # a search may have ended without our being told yet
            self.narrow()
        if self._is_on_folder:
            folder = os.path.normpath(self.highlighted or ".")
            self.entry.value = "" if folder == "." else folder.rstrip("/") + "/"
            self.entry.cursor_position = len(self.entry.value)
        elif not self.listed and is_searching:  # typed ahead of the search
            self._wants_first_match = True
            shell_of(self).type_ahead.hold(lambda: self._wants_first_match)
        else:
            super().action_accept()

    @property
    def _is_on_folder(self) -> bool:
        return (self.highlighted or "").endswith("/")


class FileChooser(Chooser):
    def __init__(
        self, question: str, chosen: Sequence[str] = (), *, many: bool = False, start: str = ""
    ) -> None:
        """A path that leads nowhere is no answer. It stays, to be corrected."""
        super().__init__(_FileList(Offer(question, (), chosen=chosen if many else (), many=many), start))
