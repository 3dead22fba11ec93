"""A workspace as a link or as a project file. Neither needs anything stored on the server."""

import base64
import io
import zipfile
import zlib

import msgspec
from msgspec.structs import replace

from splitlab.limits import Limits
from splitlab.problems import Problem
from splitlab.reading.cells import Frozen
from splitlab.reading.formats import ZIP_ERRORS
from splitlab.state.old_labels import with_keys
from splitlab.state.workspace import Files, TreeSettings, TreeSetup, Workspace, digest_of, with_value

PARAMETER = "w"
VERSION = 2
_MANIFEST = "splitlab-project.json"
_MOST_SETTINGS_BYTES = 1 << 20
_MOST_TAB_BYTES = 1 << 20
_DAMAGE = (msgspec.MsgspecError, ValueError, RecursionError, KeyError, *ZIP_ERRORS)


class _Saved(Frozen, frozen=True):
    """In a link, `files` are the uploads themselves, as text in Latin-1, which compresses better than Base64."""

    workspace: Workspace
    files: tuple[str, ...] = ()


class _Manifest(msgspec.Struct):
    version: int
    workspace: msgspec.Raw


def _check_version(version: int, what: str) -> None:
    if version > VERSION:
        raise Problem(f"This {what} was made by a newer Splitlab (format {version}). Upgrade Splitlab to open it.")


def _migrated(workspace: Workspace, version: int) -> Workspace:
    return with_keys(_from_format_1(workspace) if version == 1 else workspace)


def _from_format_1(workspace: Workspace) -> Workspace:
    """Spell out what format 1 took for granted: ID3 needed a gain above 0, and an upload had the first reading."""

    def tree(settings: TreeSettings) -> TreeSettings:
        return replace(settings, min_gain=settings.min_gain or 0.0)

    pins = tuple(replace(pin, tree=tree(pin.tree)) if isinstance(pin, TreeSetup) else pin for pin in workspace.pins)
    workspace = replace(workspace, tree=tree(workspace.tree), pins=pins)
    if workspace.data.source.digest is None:
        return workspace
    options = replace(workspace.data.source.options, keep_totals=True, unnamed_first=False)
    return with_value(with_value(workspace, "data.source.options", options), "data.is_from_format_1", True)


def _by_digest(contents: list[bytes]) -> dict[str, bytes]:
    return {digest_of(content): content for content in contents}


def to_token(workspace: Workspace, files: Files | None = None) -> str:
    """The value of a link's one parameter. Uploads go in only if `files` is given."""
    contents = tuple(files[str(source.digest)].decode("latin-1") for source in workspace.uploads) if files else ()
    packed = zlib.compress(msgspec.json.encode(_Saved(workspace, contents)), 9)
    return f"{VERSION}.{base64.urlsafe_b64encode(packed).decode().rstrip('=')}"


def token_with_files(workspace: Workspace, files: Files, limits: Limits) -> str | None:
    """A token that holds the uploads too, if they fit in a link."""
    if sum(len(files[str(source.digest)]) for source in workspace.uploads) > _MOST_SETTINGS_BYTES // 4:
        return None
    token = to_token(workspace, files)
    return token if len(token) <= limits.link_characters else None


def from_token(token: str, most_characters: int) -> tuple[Workspace, dict[str, bytes]]:
    if len(token) > most_characters:
        raise Problem(f"This link is longer than {most_characters:,} characters. Ask for a project file instead.")
    version, _, body = token.partition(".")
    if version.isdecimal() and len(version) < 9:
        _check_version(int(version), "link")
    try:
        unpacker = zlib.decompressobj()
        text = unpacker.decompress(base64.urlsafe_b64decode(body + "=="), _MOST_SETTINGS_BYTES)
        if version not in map(str, range(1, VERSION + 1)) or not unpacker.eof:
            raise ValueError
        saved = msgspec.json.decode(text, type=_Saved)
        return _migrated(saved.workspace, int(version)), _by_digest(
            [content.encode("latin-1") for content in saved.files]
        )
    except _DAMAGE:
        raise Problem("This link is damaged or cut short. Ask for it again, and copy all of it.") from None


def to_tab_text(contents: list[bytes]) -> str:
    """Files as text for the browser tab to keep, or nothing if they are too large for it."""
    if sum(map(len, contents)) > _MOST_TAB_BYTES:
        return ""
    return " ".join(base64.b64encode(content).decode() for content in contents)


def from_tab_text(text: str) -> dict[str, bytes]:
    return _by_digest([base64.b64decode(part) for part in text[: 2 * _MOST_TAB_BYTES].split()])


def to_project(workspace: Workspace, files: Files) -> bytes:
    """A zip of the workspace and of each upload, byte for byte."""
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            _MANIFEST,
            msgspec.json.format(msgspec.json.encode({"version": VERSION, "workspace": workspace})),
        )
        for digest in {str(source.digest) for source in workspace.uploads}:
            archive.writestr(f"files/{digest}", files[digest])
    return output.getvalue()


def is_project(data: bytes) -> bool:
    return data.startswith(b"PK") and _MANIFEST.encode() in data[:100] + data[-2000:]


def from_project(data: bytes, limits: Limits) -> tuple[Workspace, dict[str, bytes]]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        limits.check("unpacked_bytes", sum(entry.file_size for entry in archive.infolist()), "The project")
        manifest = msgspec.json.decode(archive.open(_MANIFEST).read(_MOST_SETTINGS_BYTES), type=_Manifest)
        _check_version(manifest.version, "project file")
        workspace = _migrated(msgspec.json.decode(manifest.workspace, type=Workspace), manifest.version)
        return workspace, _by_digest([archive.read(f"files/{source.digest}") for source in workspace.uploads])
    except Problem:
        raise
    except _DAMAGE:
        raise Problem("This project file is damaged or cut short. Download it again.") from None
