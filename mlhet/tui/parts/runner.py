"""Runs one command at a time for a pane, and tells it how that goes."""

import time
from collections.abc import Callable
from typing import Protocol

from textual.widget import Widget

from mlhet.commands.catalog import settings_of
from mlhet.core.work import Work
from mlhet.tui.job import Job
from mlhet.tui.state.command_line import CommandLine
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.wording import by_label
from mlhet.views import report_of
from mlhet.views.report import Report

_WITHIN_A_FRAME = 0.015
"""CPU seconds. A step that was this quick is not worth a thread, which would cost it a second frame."""


class Listener(Protocol):
    def check(self, command: CommandLine) -> None:
        """On the job's thread, before the command. It raises what must be settled first."""

    def prepare(self, report: Report) -> None:
        """On the job's thread."""

    def run_soon(self, is_step: bool) -> None: ...

    def job_progressed(self, work: Work | None) -> None: ...

    def job_grew(self, report: Report) -> None: ...

    def job_finished(self, finished: Finished, is_step: bool) -> None: ...

    def job_failed(self, error: Exception) -> None: ...


class Runner:
    def __init__(self, owner: Widget, listener: Listener) -> None:
        self.owner, self.listener = owner, listener
        self.job: Job | None = None
        self.command: CommandLine | None = None
        """Of the running job, or of the last one."""
        self.is_slow = False
        """Whether the job has gone on long enough to be shown, and so to be cancelled."""
        self._owes_a_step = False
        self._quick: dict[str, bool] = {}
        self._grown_at = ("", -1)
        """The stage and the count at which the unfinished result was last shown."""

    def can_start(self, is_step: bool) -> bool:
        """A slider's step lets the step before it finish, or a held key would show nothing."""
        self._owes_a_step = is_step and self.job is not None and not self.is_slow
        return not self._owes_a_step

    def start(
        self, command: CommandLine, *, is_step: bool = False, shortcut: Callable[[], Finished] | None = None
    ) -> None:
        """`shortcut` gives what the command would, from a result at hand."""

        def compute(work: Work) -> Finished:
            began = time.thread_time()
            self.listener.check(command)
            finished = shortcut() if shortcut else Finished.of(command, work)
            self.listener.prepare(finished.report)
            has_threads = "FILE" in command.values and not shortcut
            self._quick[command.name] = time.thread_time() - began < _WITHIN_A_FRAME and not has_threads
            return finished

        def ended(job: Job) -> None:
            if job is self.job:
                owes_a_step = self._owes_a_step
                self.abandon()
                if not job.error:
                    self.listener.job_finished(job.value, is_step)
                if owes_a_step:
                    self.listener.run_soon(is_step=True)
                elif job.error:
                    self.listener.job_failed(job.error)

        self.abandon()
        self.command, self._grown_at = command, ("", -1)
        if is_step and self._quick.get(command.name):
            try:
                finished = compute(Work())
            except Exception as error:
                self.listener.job_failed(error)
            else:
                self.listener.job_finished(finished, is_step)
        else:
            self.job = Job(self.owner, compute, ended, lambda work: self._watch(work, command))

    def _watch(self, work: Work, command: CommandLine) -> None:
        """On the job's second thread."""
        report = None
        if work.partial and (work.label, work.done) != self._grown_at:
            self._grown_at = work.label, work.done
            report = report_of(work.partial(), by_label(settings_of(command.name)))
            self.listener.prepare(report)
        self.owner.call_later(self._tell, work, report)

    def _tell(self, work: Work, report: Report | None) -> None:
        if self.job and self.job.work is work:
            self.is_slow = True
            self.listener.job_progressed(work)
            if report:
                self.listener.job_grew(report)

    def cancel(self) -> None:
        self._owes_a_step = False
        if self.job:
            self.job.work.cancel()

    def abandon(self) -> None:
        """Whatever the job still gives is for settings that have gone."""
        job, was_slow, self.job, self.is_slow = self.job, self.is_slow, None, False
        self._owes_a_step = False
        if job and not job.ended.is_set():
            job.work.cancel()
        if was_slow:
            self.listener.job_progressed(None)
