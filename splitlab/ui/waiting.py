"""Tell a visitor about long work, and stop it once they no longer want it. The one user of Streamlit's run context."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any, cast

import streamlit as st
from streamlit import runtime
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import StopException, get_script_run_ctx

from splitlab.results import turns


class _Status(turns.Listener):
    """A spinner with a clock. It appears only after half a second, and moves nothing on the page."""

    def __init__(self, spinner: Callable[..., AbstractContextManager[Any]]) -> None:
        self.spinner, self.text, self.shown = spinner, "", ExitStack()
        self.run = get_script_run_ctx(suppress_warning=True)

    def tell(self, text: str) -> None:
        if text != self.text and self.run is not None:
            self.text = text
            self.close()
            self.shown.enter_context(self.spinner(text, show_time=True))

    def close(self) -> None:
        # A run that was told to stop can draw no more.
        with suppress(StopException):
            self.shown.close()

    def check(self) -> None:
        if (
            self.run is not None
            and runtime.exists()
            and not runtime.get_instance().is_active_session(self.run.session_id)
        ):
            raise StopException


class _RunStatus(_Status):
    """A page's work also stops for a newer run. A change's work does not, since the change would be lost."""

    def check(self) -> None:
        super().check()
        if self.run is not None:
            self.run.yield_check()


@contextmanager
def _attended(status: _Status) -> Iterator[None]:
    try:
        with turns.visit(status):
            yield
    finally:
        status.close()


def attended_change() -> AbstractContextManager[None]:
    return _attended(_Status(st.spinner))


@contextmanager
def attended_run(place: DeltaGenerator, is_changing: Callable[[float], bool]) -> Iterator[None]:
    """A page is drawn only once the visitor's earlier changes are made."""
    status = _RunStatus(place.spinner)
    try:
        while is_changing(turns.POLL_SECONDS):
            status.tell("Waiting for your last change…")
            status.check()
    finally:
        status.close()
    with _attended(status):
        yield


def release_upload(file_id: str) -> None:
    """Streamlit would keep its own copy of every upload until the visitor leaves."""
    if run := get_script_run_ctx():
        cast("Any", run.uploaded_file_mgr).remove_file(run.session_id, file_id)


def release_unclaimed_uploads() -> None:
    """A file that arrives after its uploader has gone is never handed over. Only the newest may still be."""
    if run := get_script_run_ctx():
        for file_id in list(cast("Any", run.uploaded_file_mgr).file_storage.get(run.session_id, ()))[:-1]:
            release_upload(file_id)
