"""Starting and ending the app on a terminal that may be odd, or vanish."""

import codecs
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from mlhet.core.errors import InputError
from mlhet.tui.app import MlhetApp
from mlhet.tui.job import stop_all
from mlhet.views.text import fault_text, plain


def launch(files: Sequence[str], ascii_only: bool) -> int:
    """Run the app, and return the exit status."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise InputError("The app needs a terminal. Over SSH, use `ssh -t`; in a job, the other commands.")
    app = MlhetApp(files, ascii_only=ascii_only)
    if os.name == "posix":
        from textual.drivers import linux_driver

        # Textual decodes input strictly and has no setting for it: one stray byte would end the app.
        lenient = partial(codecs.getincrementaldecoder("utf-8"), errors="replace")
        linux_driver.getincrementaldecoder = lambda encoding: lenient
        signal.signal(signal.SIGHUP, partial(_hang_up, app))
    app.run()
    with suppress(OSError):
        app.sitting.store()
    if app.fault:
        print(fault_text(app.fault), file=sys.stderr)
    status = app.return_code or 0
    have_stopped = stop_all()
    for farewell in filter(None, (pane.farewell() for pane in app.panes.values())):
        print(plain(farewell, ascii_only), file=sys.stderr, flush=True)
    if not have_stopped:
        os._exit(status)  # Python would wait for a thread that is still compiling or reading
    return status


def _hang_up(app: MlhetApp, *_: object) -> None:
    """There is no terminal left to restore, and Textual would block on writing to it."""
    with suppress(OSError):
        app.sitting.store()
    stop_all()
    os._exit(130)
