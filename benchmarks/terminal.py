"""A program on a pseudo-terminal, as it would run over SSH."""

import os
import pty
import select
import signal
import termios
import time
from collections.abc import Mapping, Sequence
from subprocess import Popen

_PATIENCE = 600
_OF_THE_OUTER_TERMINAL = ("COLUMNS", "LINES", "NO_COLOR", "PYTHONIOENCODING")


class Terminal:
    def __init__(
        self, command: Sequence[object], folder: object, environment: Mapping[str, str] = {}
    ) -> None:
        self.screen, side = pty.openpty()
        termios.tcsetwinsize(side, (24, 80))
        own = {"TERM": "xterm-256color"} | {
            f"XDG_{kind}_HOME": str(folder) for kind in ("CONFIG", "CACHE", "STATE")
        }
        inherited = {name: value for name, value in os.environ.items() if name not in _OF_THE_OUTER_TERMINAL}
        self.process = Popen(
            list(map(str, command)),
            cwd=str(folder),
            env={**inherited, "LC_ALL": "C.UTF-8", **own, **environment},
            preexec_fn=lambda: os.login_tty(side),
        )
        os.close(side)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
        self.hang_up()

    def hang_up(self) -> None:
        if self.screen >= 0:
            os.close(self.screen)
            self.screen = -1

    def send(self, keys: bytes) -> None:
        os.write(self.screen, keys)

    def read(self, seconds: float) -> bytes:
        """What comes next, if anything does in that time."""
        try:
            return os.read(self.screen, 1 << 16) if select.select([self.screen], [], [], seconds)[0] else b""
        except OSError:  # the program has closed the terminal
            time.sleep(0.01)
            return b""

    def until(self, text: bytes) -> bytes:
        seen, deadline = b"", time.monotonic() + _PATIENCE
        while text not in seen:
            ended = self.process.poll() is not None
            seen += (more := self.read(0.1))
            if time.monotonic() > deadline or (ended and not more):
                raise TimeoutError(f"{text!r} did not appear. The last output: {seen[-600:]!r}")
        return seen

    def until_exit(self) -> bytes:
        """It reads on, as a program whose output nobody takes cannot end."""
        seen, deadline = b"", time.monotonic() + _PATIENCE
        while self.process.poll() is None:
            seen += self.read(0.1)
            if time.monotonic() > deadline:
                raise TimeoutError(f"The program did not end. The last output: {seen[-600:]!r}")
        return seen + self.until_quiet(0)

    def until_quiet(self, seconds: float = 0.5) -> bytes:
        seen, deadline = b"", time.monotonic() + _PATIENCE
        while more := self.read(seconds):
            seen += more
            if time.monotonic() > deadline:
                raise TimeoutError(f"The output never paused for {seconds} s: {seen[-600:]!r}")
        return seen
