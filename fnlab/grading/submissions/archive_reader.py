"""Listing and reading the files in a directory or a zip archive, or a single file.

Nothing is extracted or modified: a file is only read into memory, up to MAX_NOTEBOOK_BYTES.
"""

import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from fnlab.courseware.errors import UserError

MAX_FILES = 100_000
MAX_NOTEBOOK_BYTES = 100_000_000
MAX_MEMBER_NAME_LENGTH = 4096
IGNORED_NAME = re.compile(r"\..*|__MACOSX|__pycache__|(?i:thumbs\.db|desktop\.ini)")
UNSUPPORTED_ARCHIVE_SUFFIXES = (".7z", ".gz", ".rar", ".tar", ".tgz")
ZIP_UNIX_SYSTEM = 3
ZIP_UTF8_FLAG = 0x800
# zipfile raises RuntimeError for encryption and unsupported features, and ValueError for a
# corrupt name or offset.
READ_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class SubmittedFile:
    """One file of a submission.

    Attributes:
        name: The file name, without its directory.
        sort_key: Greater for a newer file. Comparable only within one upload.
        open: Opens the file for binary reading, while its archive is open.
        version_group: Equal for files that are versions of one another.
        is_late: Whether the LMS flagged the submission as late.
        submitted_at: The naive time that the download states; UTC for nbgrader's timestamp.txt.
        sequence: The LMS's own ordering, which is comparable across its downloads.
    """

    name: str
    sort_key: tuple[float, ...]
    open: Callable[[], IO[bytes]]
    version_group: str = ""
    is_late: bool = False
    submitted_at: datetime | None = None
    sequence: float | None = None

    def read(self) -> bytes:
        """Return the content, or raise a UserError if it is unreadable or too large."""
        try:
            with self.open() as stream:
                content = stream.read(MAX_NOTEBOOK_BYTES + 1)
        except READ_ERRORS as error:
            raise UserError(f"the file cannot be read ({error})") from None
        if len(content) > MAX_NOTEBOOK_BYTES:
            raise UserError(f"the file is larger than {MAX_NOTEBOOK_BYTES // 10**6} MB")
        return content


class Entry(NamedTuple):
    """A file, or an empty directory if `file` is None. Only a zip member has a `zip_date`."""

    parts: tuple[str, ...]
    file: SubmittedFile | None
    zip_date: datetime | None = None

    @property
    def path(self) -> str:
        """The path relative to the download."""
        return "/".join(self.parts)

    @property
    def is_notebook(self) -> bool:
        """Whether the file name contains ".ipynb", as work.ipynb.txt does."""
        return self.file is not None and ".ipynb" in self.parts[-1].lower()

    @property
    def is_top_level_file(self) -> bool:
        """Whether this is a file outside every subdirectory."""
        return self.file is not None and len(self.parts) == 1


@contextmanager
def open_entries(source: Path) -> Iterator[list[Entry]]:
    """Yield the entries of `source`, except those with an IGNORED_NAME in their path."""
    if not os.path.exists(source):
        raise UserError(
            f"No such file or directory: {source}. Pass the submissions' zip or directory."
        )
    suffix = source.suffix.lower()
    if source.is_dir():
        yield _collect_entries(_scan_directory(source))
    elif suffix in UNSUPPORTED_ARCHIVE_SUFFIXES:
        raise UserError(f"{source} is not a zip. Extract it, and pass the directory.")
    elif suffix in (".zip", ""):
        try:
            archive = zipfile.ZipFile(source)
        except READ_ERRORS as error:
            raise UserError(
                f"{source} is not a valid zip ({error}). Download it again, or pass a directory."
            ) from None
        with archive:
            yield _collect_entries(_build_zip_entry(archive, member) for member in archive.filelist)
    else:
        yield _collect_entries([_build_disk_entry((_normalize_part(source.name),), source)])


def _collect_entries(candidates: Iterable[Entry]) -> list[Entry]:
    """Return `candidates` without the ignored names and the non-empty directories."""
    entries = []
    for entry_count, entry in enumerate(candidates, 1):
        if entry_count > MAX_FILES:
            raise UserError(
                f"The submissions contain more than {MAX_FILES:,} files. Grade them in batches."
            )
        if entry.parts and not any(map(IGNORED_NAME.fullmatch, entry.parts)):
            entries.append(entry)
    parents = {entry.parts[:-1] for entry in entries}
    return [entry for entry in entries if entry.file or entry.parts not in parents]


def _scan_directory(root: Path) -> Iterator[Entry]:
    """Yield the entries below `root`, without entering ignored or linked directories."""
    pending: list[tuple[tuple[str, ...], str]] = [((), str(root))]
    while pending:
        parent_parts, directory = pending.pop()
        try:
            children = sorted(os.scandir(directory), key=lambda child: child.name)
            for child in children:
                if IGNORED_NAME.fullmatch(child.name):
                    continue
                parts = (*parent_parts, _normalize_part(child.name))
                if child.is_dir(follow_symlinks=False):
                    pending.append((parts, child.path))
                yield _build_disk_entry(parts, child)
        except OSError as error:
            raise UserError(
                f"{directory} cannot be read ({error}). Correct its permissions, or remove it."
            ) from None


def _build_disk_entry(parts: tuple[str, ...], path: Path | os.DirEntry[str]) -> Entry:
    if path.is_symlink():  # its target could be the source notebook
        return Entry(parts, SubmittedFile(parts[-1], (0,), _reject_symlink))
    if not path.is_file():
        return Entry(parts, None)
    sort_key = (path.stat().st_mtime,)
    return Entry(parts, SubmittedFile(parts[-1], sort_key, partial(io.FileIO, os.fspath(path))))


def _build_zip_entry(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Entry:
    name = member.filename
    if len(name) > MAX_MEMBER_NAME_LENGTH:
        raise UserError(
            f"{archive.filename} has a path of more than {MAX_MEMBER_NAME_LENGTH} characters, "
            f"starting with {name[:40]!r}. Remove it from the zip."
        )
    if member.create_system == ZIP_UNIX_SYSTEM and not member.flag_bits & ZIP_UTF8_FLAG:
        # The format's default encoding is cp437, but macOS and Linux write UTF-8 without the flag.
        name = member.orig_filename.encode("cp437").decode("utf-8", "surrogateescape")
    parts = tuple(_normalize_part(part) for part in re.split(r"[/\\]", name) if part.strip("."))
    if not parts or name.endswith(("/", "\\")):
        return Entry(parts, None)
    file = SubmittedFile(parts[-1], member.date_time, partial(_open_member, archive, member))
    try:
        return Entry(parts, file, datetime(*member.date_time))
    except ValueError:  # some archivers write zero for the date
        return Entry(parts, file)


def _normalize_part(part: str) -> str:
    """Return a path component in NFC, with undecodable bytes escaped."""
    return unicodedata.normalize("NFC", part.encode(errors="backslashreplace").decode())


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise OSError("only stored and deflated zip members can be read within a memory limit")
    return archive.open(member)


def _reject_symlink() -> IO[bytes]:
    raise OSError("it is a symbolic link; submit the file itself")
