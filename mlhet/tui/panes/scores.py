"""What the panes over score files share: they follow the files as a running job writes to them."""

from collections.abc import Mapping
from pathlib import Path

from mlhet.tui.panes.analysis import AnalysisPane
from mlhet.views.effects.glossary import GLOSSARY


class ScoresPane(AnalysisPane):
    LIVE = True

    _stamps: object = None

    def on_mount(self) -> None:
        self.set_interval(1, self._follow_files)

    def glossary(self) -> Mapping[str, str]:
        return GLOSSARY

    def enter(self) -> None:
        super().enter()
        self._follow_files()

    def action_run(self, quietly: bool = False) -> None:
        self._stamps = self._read_stamps()
        super().action_run(quietly)

    def _read_stamps(self) -> list[object]:
        stamps: list[object] = []
        for name in self.values.get("FILE", ()):
            try:
                found = Path(name).stat()
                stamps.append((found.st_ino, found.st_size, found.st_mtime_ns))
            except (OSError, ValueError):
                stamps.append(None)
        return stamps

    def _follow_files(self) -> None:
        """By polling, since file events do not cross the network file systems of clusters."""
        if self.display and not self.job and self._stamps != self._read_stamps():
            self.action_run(quietly=True)
