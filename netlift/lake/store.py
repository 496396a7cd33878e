"""The lake as files: its marker, its locks and its bytes."""

import json
import secrets
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from netlift.common.errors import InputError, NetliftError
from netlift.common.folders import LITTER, is_among, is_ignored
from netlift.common.storage import is_local, locate, reaching, write_atomically
from netlift.lake.layout import COPIES_STAMP, EXPORT, INBOX, LEASES, LOAN, MARKER_COPY, ZONES, is_own, protect_folder
from netlift.lake.layout import MARKER as MARKER
from netlift.lake.layout import PSEUDONYM_KEY as PSEUDONYM_KEY
from netlift.lake.lease import etag_of, put_if
from netlift.lake.locks import BucketLocks, FolderLocks
from netlift.lake.spark.sharing import end_application
from netlift.lake.tables import LEDGER
from netlift.settings.home import HOME_FOLDERS, RESTRICTED_ENTRIES, prepare_home
from netlift.settings.schema import Settings

FORMAT_VERSION = 2
DEMO_LOGS = "demo_logs"
"""The key in a lake's marker that says that it holds only simulated data, and from where."""
EXPORT_MANIFEST = f"{EXPORT}/export.json"
_borrowed: dict[str, bytes] = {}
"""By a lake's URL, what its `LOAN` must say for this process to write."""


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._fs, self._root = locate(settings.lake or str(settings.home / "lake"))
        self.url = self._root if is_local(self._fs) else f"s3://{self._root}"
        if {*"[]|"} & {*self.url}:
            raise InputError(f"Delta Lake cannot use {self.url}: set NETLIFT_LAKE to a path with no [, ] or |.")
        self._locks = (
            FolderLocks(Path(self._root) / "restricted")
            if is_local(self._fs)
            else BucketLocks(settings.home / "restricted", self._fs, f"{self._root}/{LEASES}")
        )
        self._is_place_checked = self._is_format_marked = False
        self._denial: NetliftError | None = None
        marker = self.marker()
        found = marker.get("format_version", FORMAT_VERSION)
        if not isinstance(found, int) or found > FORMAT_VERSION:
            raise NetliftError(
                f"The lake at {self.url} has format {found}, and this netlift knows up to {FORMAT_VERSION}. "
                "Upgrade netlift."
            )
        if marker and (settings.report_path.exists() or settings.last_run_path.exists()):
            with self._unless_denied():
                self._drop_stale_copies()

    def marker(self) -> dict[str, Any]:
        """The lake's own description; empty until something has been stored. The restricted zone alone is a lake."""
        for name in (MARKER, MARKER_COPY):
            with reaching(self.url), suppress(FileNotFoundError):
                try:
                    marker = dict(json.loads(self.get(name)))
                    return marker | {"format_version": marker["format_version"]}
                except (ValueError, TypeError, KeyError):
                    raise NetliftError(
                        f"{self.url}/{name} is damaged, or netlift did not write it. Restore it from a backup."
                    ) from None
        # The first release kept no copy.
        return {"format_version": 1} if self.exists(f"{LEDGER.zone}/{LEDGER.name}/_delta_log") else {}

    def create(self, **facts: str) -> None:
        """Make the lake, if it is not there. `facts` go into a new lake's marker."""
        if self.exists(MARKER) and self.exists(MARKER_COPY):
            return  # without the lock, which a run may hold for long
        with self.locked():
            marker = (self.marker() or facts) | {"format_version": FORMAT_VERSION}
            if not self.exists(PSEUDONYM_KEY):
                self.put(PSEUDONYM_KEY, secrets.token_hex(32).encode())
            self.set_marker(marker)

    def set_marker(self, marker: dict[str, Any]) -> None:
        for name in (MARKER_COPY, MARKER):
            self.put(name, json.dumps(marker).encode())

    def clear(self) -> None:
        """Remove all that netlift stored, but for the key and live data that has yet to land."""
        with self.locked():
            self.remove(self.exported_files())
            stored = [name for zone in ZONES for name in self.own_files(zone)]
            self.remove([name for name in stored if not name.startswith((INBOX, PSEUDONYM_KEY, MARKER_COPY))])
            if is_local(self._fs):
                self._remove_empty_folders()
            self.outdate_copies()
            self.remove([MARKER_COPY, MARKER])

    def outdate_copies(self) -> None:
        """This home drops its report and last result now, and every other home when it next opens the lake."""
        with self.locked():
            self.put(COPIES_STAMP, secrets.token_hex(16).encode())
            self._drop_stale_copies(is_own_doing=True)

    @contextmanager
    def locked(self, name: str = "lake") -> Iterator[None]:
        """Held while several tables must agree. An account that may only read goes without, and can write nothing."""
        with ExitStack() as stack:
            if self._locks.is_held(name) or self.url in _borrowed:
                yield
                return
            self._denial = None
            with self._unless_denied(stops_writing=True), reaching(str(self._locks.folder)):
                self._check_place()
                prepare_home(self.settings)
                self._protect()
                stack.enter_context(self._locks.held(name))
                if name == "lake" and self.exists(LOAN):  # its lender was stopped
                    self.remove([LOAN])
            if self.exists(COPIES_STAMP):
                with self._unless_denied():
                    self._drop_stale_copies()
            yield

    @contextmanager
    def lent(self) -> Iterator[str]:
        """Holds the lock for a process elsewhere, which passes the token to `borrowed`."""
        with self.locked():
            self.put(LOAN, (token := secrets.token_hex(16)).encode())
            try:
                yield token
            finally:
                self.remove([LOAN])

    @contextmanager
    def borrowed(self, token: str) -> Iterator[None]:
        """This process can write until the loan ends, another attempt takes it, or the lock has a new holder."""
        _borrowed[self.url] = token.encode()
        try:
            self.put(LOAN, attempt := f"{token} {secrets.token_hex(16)}".encode())
            _borrowed[self.url] = attempt
            yield
        finally:
            del _borrowed[self.url]

    @contextmanager
    def work_folder(self) -> Iterator[Path]:
        """A private folder for text that is not yet redacted, removed afterwards or by the next run."""
        with ExitStack() as stack:
            with self.locked(), reaching(str(self._locks.folder)):
                locks = FolderLocks(self.settings.home / "restricted") if self._denial else self._locks
                folder = stack.enter_context(locks.working())
            yield folder

    @contextmanager
    def idle(self) -> Iterator[None]:
        """The lock, at a moment when no run of any home has a work folder."""
        end_application()
        while True:
            with self.locked():
                with reaching(self.url):
                    is_idle = not self._locks.is_work_under_way()
                if is_idle:
                    yield
                    return
            time.sleep(0.5)

    def exists(self, name: str) -> bool:
        with reaching(self.url):
            return bool(self._fs.exists(f"{self._root}/{name}"))

    def get(self, name: str) -> bytes:
        return bytes(self._fs.cat_file(f"{self._root}/{name}"))

    def put(self, name: str, data: bytes) -> None:
        """The file appears whole or not at all."""
        with reaching(self.url):
            self._before_writing()
            if is_local(self._fs):
                write_atomically(Path(self._root) / name, data, mode=None)
            else:
                self._fs.pipe_file(f"{self._root}/{name}", data)

    def guarded_put(self, name: str) -> Callable[[bytes], None]:
        """A `put` for later, which a bucket refuses if the file has changed by then, however long this run slept."""
        if is_local(self._fs):
            return lambda data: self.put(name, data)
        path = f"{self._root}/{name}"
        etag = etag_of(self._fs, path)

        def put(data: bytes) -> None:
            self._before_writing()
            if not put_if(self._fs, path, data, etag) and self.get(name) != data:
                raise NetliftError(f"Another run changed {self.url}/{name} meanwhile. Nothing is lost: run again.")

        return put

    def files(self, folder: str) -> list[str]:
        """The names of all files below a folder, in order."""
        with reaching(self.url):
            return sorted(path.removeprefix(f"{self._root}/") for path in self._fs.find(f"{self._root}/{folder}"))

    def own_files(self, folder: str) -> list[str]:
        """Those that netlift wrote. It removes no others."""
        return list(filter(is_own, self.files(folder)))

    def exported_files(self) -> list[str]:
        """What the managed export's manifest names, and last the manifest, so that it covers all that is left."""
        with reaching(self.url), suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            manifest = json.loads(self.get(EXPORT_MANIFEST))
            if manifest["netlift"]:
                return [*(f"{EXPORT}/{Path(name).name}" for name in manifest["sha256"]), EXPORT_MANIFEST]
        return []

    def remove(self, names: Collection[str]) -> None:
        with reaching(self.url):
            for done, name in enumerate(names):
                self._confirm(trusts_recent=done > 0)
                with suppress(FileNotFoundError):
                    self._fs.rm_file(f"{self._root}/{name}")

    def open(self, name: str, mode: str = "rb") -> IO[bytes]:
        if mode != "rb":
            self._confirm(trusts_recent=True)
        return self._fs.open(f"{self._root}/{name}", mode)

    def _before_writing(self) -> None:
        self._check_place()
        self._confirm()
        if not self._is_format_marked:  # an earlier release would misread what this one writes
            self._is_format_marked = True
            if (marker := self.marker()) and marker["format_version"] < FORMAT_VERSION:
                self.set_marker(marker | {"format_version": FORMAT_VERSION})
        if is_local(self._fs) and not all(is_ignored(Path(self._root) / zone) for zone in ZONES):
            self._protect()

    def _confirm(self, *, trusts_recent: bool = False) -> None:
        if self._denial:
            raise self._denial
        self._locks.confirm(trusts_recent=trusts_recent)
        if (loan := _borrowed.get(self.url)) and not (self.exists(LOAN) and self.get(LOAN).startswith(loan)):
            raise NetliftError("A task on Spark lost its turn at the lake, and stopped. Nothing is lost: run again.")

    def _protect(self) -> None:
        if is_local(self._fs):
            protect_folder(Path(self._root), self.settings)

    @contextmanager
    def _unless_denied(self, *, stops_writing: bool = False) -> Iterator[None]:
        try:
            yield
        except NetliftError as error:
            if not isinstance(error.__cause__, PermissionError):
                raise
            if stops_writing:
                self._denial = error

    def _drop_stale_copies(self, *, is_own_doing: bool = False) -> None:
        settings = self.settings
        with reaching(f"{self.url} or {settings.home}"):
            stamp = self.get(COPIES_STAMP) if self.exists(COPIES_STAMP) else b""
            seen = settings.copies_stamp_path.read_bytes() if settings.copies_stamp_path.exists() else b""
            if stamp != seen:
                prepare_home(settings)
                for copy in (settings.report_path, settings.last_run_path):
                    copy.unlink(missing_ok=True)
                if not is_own_doing:
                    settings.erasure_due_path.touch()
                FolderLocks(settings.home / "restricted").remove_abandoned_work()
                write_atomically(settings.copies_stamp_path, stamp)

    def _check_place(self) -> None:
        """The key is the first thing that a new lake gets, and the sign that the place is netlift's."""
        if not self._is_place_checked and not self.exists(PSEUDONYM_KEY):
            other = next(self._other_files(), None)
            if other and not self.exists(PSEUDONYM_KEY):  # another run may have begun the lake meanwhile
                raise InputError(
                    f"{self.url} is not a lake, and holds {other}, which netlift did not write. "
                    "Set NETLIFT_LAKE to a folder or prefix that is new or empty."
                )
        self._is_place_checked = True

    def _other_files(self, folder: str = "") -> Iterator[str]:
        """All but litter, the lake's own files and those of a home that is in it."""
        home, paths = self.settings.home.resolve().as_posix(), []
        in_home = [f"{home}/{name}" for name in HOME_FOLDERS if name != "restricted"]
        with suppress(FileNotFoundError):
            paths = self._fs.ls(f"{self._root}/{folder}".rstrip("/"), detail=True)
        for entry in paths:
            name = entry["name"].removeprefix(self._root).strip("/")
            is_expected = (
                name in (folder, LEASES)
                or is_own(name)
                or is_among(name.rpartition("/")[2], LITTER)
                or is_among(name.removeprefix("restricted/"), RESTRICTED_ENTRIES if folder == "restricted" else ())
                or entry["name"] in in_home
            )
            if not is_expected:
                yield from self._other_files(name) if entry["type"] == "directory" else [name]

    def _remove_empty_folders(self) -> None:
        for zone in ZONES:
            for path in sorted((Path(self._root) / zone).rglob("*/"), reverse=True):
                if is_among(path.name, ["_delta_log", "day=*"]):
                    with suppress(OSError):
                        path.rmdir()
