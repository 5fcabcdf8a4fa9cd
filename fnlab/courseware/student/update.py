"""Updating a student's working copies to the latest release: `fnlab update`."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Set
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from functools import cached_property
from pathlib import Path, PurePosixPath

from nbformat import NotebookNode

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cell_checksums import (
    compute_cell_checksums,
    get_release_checksums,
    get_release_signature,
)
from fnlab.courseware.notebook.cells import is_solution_cell, read_notebook
from fnlab.courseware.notebook.merging import (
    add_release_checksums,
    find_changed_sections,
    find_incomplete_sections,
    has_student_changes,
    merge_notebook,
)
from fnlab.courseware.paths import (
    BACKUPS_DIRECTORY,
    HANDOUT_DIRECTORY,
    PACKAGE_MANIFEST,
    read_directory,
    write_atomically,
)
from fnlab.courseware.student.bundle_install import find_nested_bundles, is_bundle_directory
from fnlab.courseware.student.notebook_copies import find_copies
from fnlab.courseware.student.release_stamp import record_installed_stamp

SUPPORT_CHECKSUMS_FILE = ".delivered.json"  # the last released hash of each non-notebook file


class ChangeType(Enum):
    """The outcome of updating one file."""

    CREATED = auto()
    REPLACED = auto()  # and backed up
    RENAMED = auto()  # by the student, so it was not created again
    PULLED = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Change:
    """The outcome of updating the file `name`, with a message for the student."""

    type: ChangeType
    name: str
    message: str

    def __str__(self) -> str:
        return f"{self.name}: {self.message}"


class CourseUpdater:
    """One update. Each file is backed up and replaced atomically, so an interruption is safe."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def update_all(self) -> Iterator[Change]:
        """Update the working copies of all released files, continuing after any that fails."""
        released_files = read_directory(self.root / HANDOUT_DIRECTORY)
        if not released_files:
            raise UserError(f"{self.root} has no release. Run `fnlab update path/to/the.zip`.")
        record_installed_stamp(self.root)
        self._move_obsolete_modules()
        copies = find_copies(self.root, released_files)
        for name, content in released_files.items():
            yield from self._update_with_copies(name, content, copies.get(name, []))
        for directory in find_nested_bundles(self.root):
            message = (
                "this newer bundle was unpacked inside the course directory, so it is not "
                "installed. Run `fnlab update path/to/the.zip` with its zip"
            )
            yield Change(ChangeType.FAILED, directory.relative_to(self.root).as_posix(), message)

    def update_file(
        self,
        name: str,
        release_content: bytes,
        default_base_checksums: Set[str] = frozenset(),
        restore_cells: bool = True,
    ) -> Iterator[Change]:
        """Update the working copy `name`, and yield the change, if there is one.

        `default_base_checksums` apply to a notebook that records no release checksums. With
        `restore_cells`, an assignment's deleted cells are restored even without a new release.
        """
        try:
            if name.endswith(".ipynb"):
                change = self._update_notebook(
                    name, release_content, default_base_checksums, restore_cells
                )
            else:
                change = self._update_support_file(name, release_content)
        except (UserError, OSError) as error:
            change = Change(ChangeType.FAILED, name, f"not updated, because {error}")
        if change:
            yield change

    def _update_with_copies(self, name: str, content: bytes, copies: list[str]) -> Iterator[Change]:
        is_renamed = bool(copies) and not (self.root / name).exists()
        if is_renamed:
            (self.root / BACKUPS_DIRECTORY).mkdir(exist_ok=True)
            message = (
                f"you renamed it to {' and '.join(copies)}. For a fresh copy, move that into "
                f"{BACKUPS_DIRECTORY}/ and run `fnlab update`"
            )
            yield Change(ChangeType.RENAMED, name, message)
        else:
            yield from self.update_file(name, content)
        for copy_name in copies:
            # Beside the original, a copy may be a draft whose cells were deleted on purpose.
            yield from self.update_file(copy_name, content, restore_cells=is_renamed)

    def _update_notebook(
        self,
        name: str,
        release_content: bytes,
        default_base_checksums: Set[str],
        restore_cells: bool,
    ) -> Change | None:
        path = self.root / name
        new_content = add_release_checksums(release_content)
        if not path.exists():
            write_atomically(path, new_content)
            return Change(ChangeType.CREATED, name, "new")

        old_content = path.read_bytes()
        notebook = _read_working_copy(old_content)
        release = read_notebook(new_content)
        base_checksums: Set[str] = get_release_checksums(notebook)
        if default_base_checksums and not get_release_signature(notebook):
            base_checksums = default_base_checksums

        if get_release_signature(notebook) != get_release_signature(release):
            known_checksums = compute_cell_checksums(notebook).union(base_checksums)
            sections = find_changed_sections(release, known_checksums)
            messages = [f"corrected in {', '.join(sections)}" if sections else "updated"]
        elif restore_cells and any(map(is_solution_cell, release.cells)):
            sections = find_incomplete_sections(notebook, release)
            if not sections:
                return None
            messages = [f"deleted cells are restored in {', '.join(sections)}"]
        else:
            return None

        if has_student_changes(notebook, get_release_checksums(release).union(base_checksums)):
            new_content, merge_messages = merge_notebook(old_content, new_content, base_checksums)
            messages += ["your work is kept", *merge_messages]
        return self._replace_file(name, old_content, new_content, messages)

    def _update_support_file(self, name: str, content: bytes) -> Change | None:
        """Update a non-notebook file. The student's edits are kept until the release changes."""
        path = self.root / name
        checksums = self._read_support_checksums()
        checksum = hashlib.sha256(content).hexdigest()
        is_new_release = checksums.get(name) != checksum
        change = None
        if not path.exists():
            write_atomically(path, content)
            change = Change(ChangeType.CREATED, name, "new")
        elif is_new_release and path.read_bytes() != content:
            change = self._replace_file(name, path.read_bytes(), content, ["replaced"])
        if is_new_release:
            checksums[name] = checksum
            write_atomically(self.root / SUPPORT_CHECKSUMS_FILE, json.dumps(checksums).encode())
        return change

    def _read_support_checksums(self) -> dict[str, str]:
        try:
            checksums = json.loads((self.root / SUPPORT_CHECKSUMS_FILE).read_bytes())
        except (OSError, ValueError):
            return {}
        return checksums if isinstance(checksums, dict) else {}

    def _move_obsolete_modules(self) -> None:
        """Move the package's files that the manifest does not list to the backup directory.

        Unzipping deletes nothing, and an obsolete package could shadow a module of the same name.
        """
        if not is_bundle_directory(self.root):
            return
        manifest = (self.root / PACKAGE_MANIFEST).read_text("utf-8")
        files = set(map(PurePosixPath, manifest.splitlines()))
        directories = {directory for file in files for directory in file.parents[:-1]}
        current_paths = files | directories
        for directory in directories:
            for path in list((self.root / directory).glob("[!.]*")):
                if directory / path.name not in current_paths and path.name != "__pycache__":
                    (self._backup_directory / directory).mkdir(parents=True, exist_ok=True)
                    path.rename(self._backup_directory / directory / path.name)

    def _replace_file(
        self, name: str, old_content: bytes, new_content: bytes, messages: list[str]
    ) -> Change:
        write_atomically(self._backup_directory / name, old_content)
        write_atomically(self.root / name, new_content)
        backup_message = f"the old file is in {BACKUPS_DIRECTORY}/{self._backup_directory.name}"
        return Change(ChangeType.REPLACED, name, "; ".join([*messages, backup_message]))

    @cached_property
    def _backup_directory(self) -> Path:
        (self.root / BACKUPS_DIRECTORY).mkdir(exist_ok=True)
        prefix = datetime.now().strftime("%Y-%m-%d_%H%M_")
        return Path(tempfile.mkdtemp(prefix=prefix, dir=self.root / BACKUPS_DIRECTORY))


def _read_working_copy(content: bytes) -> NotebookNode:
    try:
        return read_notebook(content)
    except UserError as error:
        raise UserError(
            f"{error}. An earlier version may be in {BACKUPS_DIRECTORY}/, or in "
            ".ipynb_checkpoints/ beside it. For a fresh copy, rename it and run `fnlab update`"
        ) from None
