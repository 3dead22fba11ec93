"""One visitor's state: the workspace, its history and the uploads. Only this module keeps state between runs."""

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from msgspec.structs import replace

from splitlab.limits import dashboard_limits
from splitlab.problems import Problem, quoted
from splitlab.reading.json_records import is_model
from splitlab.results.analysis import Analysis, MissingUpload
from splitlab.results.budget import admit_upload
from splitlab.results.turns import give_up_turn
from splitlab.state.sharing import from_project, is_project
from splitlab.state.workspace import (
    MODEL_FILE,
    PASTED,
    DataSettings,
    Files,
    Source,
    Split,
    Workspace,
    digest_of,
    with_entry,
    with_value,
)
from splitlab.ui.actions import with_defaults_for_table
from splitlab.ui.failures import explained
from splitlab.ui.waiting import attended_change

_HISTORY = 100
_SESSIONS: "weakref.WeakValueDictionary[int, Session]" = weakref.WeakValueDictionary()
_BEING_CHANGED: ContextVar["Session | None"] = ContextVar("session", default=None)


@dataclass
class Session:
    """`problem` is shown once. `refused` is an upload that could not be used, kept so that its options can be set."""

    workspace: Workspace = field(default_factory=Workspace)
    files: dict[str, bytes] = field(default_factory=dict)
    past: list[Workspace] = field(default_factory=list)
    future: list[Workspace] = field(default_factory=list)
    problem: str | None = None
    refused: Workspace | None = None
    rows_to_predict: tuple[str, bytes] | None = None
    started: bool = False
    resets: int = 0
    """Part of the key of uploaders and table editors, which only a new key can empty."""
    shown_problem: str | None = None
    tab_places: dict[str, tuple[dict[str, str], int]] = field(default_factory=dict)
    """For each group of tabs, its labels by key and the place where it was last drawn."""
    carried: frozenset[str] = frozenset()
    """The digests of uploads that came inside a link or a project."""

    def __post_init__(self) -> None:
        # A change can wait for its turn while the visitor makes the next one, in another thread.
        self._changing, self._depth = threading.RLock(), 0
        _SESSIONS[id(self)] = self

    def analysis(self, workspace: Workspace | None = None) -> Analysis:
        return Analysis(workspace or self.workspace, dict(self.files), dashboard_limits())

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Bad input becomes a message, and the workspace stays as it was."""
        if _BEING_CHANGED.get(None) is not self:
            give_up_turn()
        with self._changing, attended_change():
            self._depth += 1
            token = _BEING_CHANGED.set(self)
            try:
                yield
            except Exception as error:
                self.problem = explained(error)
            finally:
                _BEING_CHANGED.reset(token)
                self._depth -= 1
                if not self._depth:
                    self._release_uploads()

    def is_changing(self, patience: float) -> bool:
        """Whether another thread is still making a change after so many seconds."""
        if is_free := self._changing.acquire(timeout=patience):
            self._changing.release()
        return not is_free

    def _release_uploads(self) -> None:
        """Earlier uploads stay for undo, until together with the new ones they pass the limit for one file."""
        if not self.files:
            return
        needed = _digests([self.workspace])
        wanted = needed | _digests([*self.past, *self.future])
        if wanted != needed and sum(len(self.files.get(key, b"")) for key in wanted) > dashboard_limits().file_bytes:
            for history in (self.past, self.future):
                history[:] = [old for old in history if _digests([old]) <= needed]
            wanted = needed
        wanted |= _digests([self.refused] if self.refused else [])
        self.files = {digest: data for digest, data in self.files.items() if digest in wanted}

    def held_bytes(self) -> int:
        return sum(map(len, list(self.files.values()))) + len(self.rows_to_predict[1] if self.rows_to_predict else b"")

    def admit(self, data: bytes) -> None:
        """Refuse a file that is too large, or that the host has no room for beside all its visitors' others."""
        dashboard_limits().check("file_bytes", len(data))
        if data not in self.files.values():
            admit_upload(len(data), lambda: sum(each.held_bytes() for ref in _SESSIONS.valuerefs() if (each := ref())))

    def repeat_problem(self) -> None:
        """Keep the message on the screen through a run that the user did not ask for."""
        self.problem = self.problem or self.shown_problem

    def _adopt(self, workspace: Workspace) -> None:
        if workspace.data != self.workspace.data:
            _ = self.analysis(workspace).dataset
            self.refused = None
        if workspace.model_file != self.workspace.model_file:
            self.analysis(workspace).loaded_model()
        self._record(workspace)

    def _record(self, workspace: Workspace) -> None:
        if _with_view_of(self.workspace, workspace) != self.workspace:
            self.past, self.future = [*self.past[-_HISTORY:], self.workspace], []
        self.workspace = workspace

    def update(self, change: Callable[[Workspace], Workspace]) -> None:
        with self.attempt():
            self._adopt(change(self.workspace))

    def set(self, path: str, value: Any) -> None:
        self.update(lambda workspace: with_value(workspace, path, value))

    def choose(self, name: str, value: Any) -> None:
        self.set("view.choices", with_entry(self.workspace.view.choices, name, value))

    def chosen(self, name: str) -> Any:
        return dict(self.workspace.view.choices).get(name)

    def chosen_place(self, name: str, count: int) -> int | None:
        """A saved index below `count`. A link may hold anything, and `True` and `1.0` are both in `range(2)`."""
        place = self.chosen(name)
        return place if type(place) is int and 0 <= place < count else None

    def undo(self) -> None:
        self._step(self.past, self.future)

    def redo(self) -> None:
        self._step(self.future, self.past)

    def _step(self, source: list[Workspace], target: list[Workspace]) -> None:
        if source:
            target.append(self.workspace)
            restored = source.pop()
            same_table = restored.data.source.name == self.workspace.data.source.name
            self.workspace = _with_view_of(self.workspace, restored) if same_table else restored

    def restore(self, workspace: Workspace, files: Files) -> None:
        """Take a saved workspace. Its uploads may be asked for afterwards."""
        self._carry(files)
        workspace = workspace.in_use(but_keep=self.files)
        try:
            self._adopt(workspace)
        except MissingUpload:
            self._record(workspace)

    def _carry(self, files: Files) -> None:
        for data in files.values():
            self.admit(data)
        self.files |= files
        self.carried = self.carried.union(files)

    def carried_files(self) -> list[bytes]:
        """The uploads in use that the user has no file of, to choose again after a refresh."""
        return [
            self.files[source.digest]
            for source in self.workspace.in_use().uploads
            if source.digest in self.files and (source.digest in self.carried or source.name == PASTED)
        ]

    def keep(self, name: str, data: bytes) -> Source:
        """Hold an upload, for as long as the workspace or its history uses it."""
        self.admit(data)
        source = Source.of(name, data)
        self.files[str(source.digest)] = data
        return source

    def open_file(self, name: str, data: bytes) -> None:
        """A table, a project or a model, whichever the file is."""
        with self.attempt():
            if is_project(data):
                self.restore(*from_project(data, dashboard_limits()))
            elif is_model(data):
                self.open_model(name, data)
            else:
                self.open_table(Workspace(DataSettings(self.keep(name, data))))

    def open_table(self, workspace: Workspace) -> None:
        self.refused = workspace
        with self.attempt():
            self._adopt(with_defaults_for_table(self.analysis(workspace)))
            self.refused = None

    def open_test_file(self, name: str, data: bytes) -> None:
        with self.attempt():
            self.set("data.split", replace(self.workspace.data.split, method="file", test_file=self.keep(name, data)))

    def open_model(self, name: str, data: bytes) -> None:
        with self.attempt():
            self._adopt(replace(self.workspace, model_file=self.keep(name, data)))
            self.choose("model", MODEL_FILE)

    def supply(self, wanted: Source, name: str, data: bytes) -> None:
        """Take the upload that a saved workspace asks for, by itself or from a project. The settings stay."""
        with self.attempt():
            if digest_of(data) == wanted.digest:
                self.admit(data)
                self.files[str(wanted.digest)] = data
            elif not is_project(data):
                raise Problem(f"{quoted(name)} is not the file that this view was made with: its content differs.")
            elif wanted.digest in (files := from_project(data, dashboard_limits())[1]):
                self._carry(files)
            else:
                raise Problem(f"The project {quoted(name)} does not hold the file that this view was made with.")

    def do_without(self, wanted: Source) -> None:
        """Give up a test file or a model that a saved workspace asks for, and keep the rest."""
        workspace, split = self.workspace, self.workspace.data.split
        if wanted == split.test_file:
            workspace = with_value(workspace, "data.split", replace(split, method=Split().method, test_file=None))
        if wanted == workspace.model_file:
            workspace = replace(workspace, model_file=None)
        self._record(workspace)


def _with_view_of(present: Workspace, other: Workspace) -> Workspace:
    """`other`, looked at as `present` is. A lesson speaks of its settings, so it comes and goes with them."""
    return replace(other, view=replace(present.view, lesson=other.view.lesson))


def _digests(workspaces: list[Workspace]) -> set[str]:
    return {str(source.digest) for workspace in workspaces for source in workspace.uploads}


def session() -> Session:
    # Once a newer run has begun, any use of st.session_state would end the older one halfway through its change.
    if changing := _BEING_CHANGED.get():
        return changing
    # After a push to a running host, the state is of the old code's class. A new one starts from the address.
    if not isinstance(st.session_state.get("splitlab"), Session):
        st.session_state["splitlab"] = Session()
    return st.session_state["splitlab"]
