"""Installing a bundle's files in a course directory.

This module imports only the standard library, because it runs before dependencies are installed.
"""

import zipfile
import zlib
from pathlib import Path, PurePosixPath

from fnlab.courseware.errors import UserError
from fnlab.courseware.paths import (
    ASSIGNMENTS_DIRECTORY,
    HANDOUT_DIRECTORY,
    LESSONS_DIRECTORY,
    PACKAGE_MANIFEST,
    write_atomically,
)
from fnlab.courseware.student.release_stamp import (
    BUNDLE_STAMP_FILE,
    check_bundle_is_current,
    is_older,
    parse_stamp,
    read_stamp,
)

BUNDLE_ROOT = "fnlab-course"  # the only top-level directory of a bundle's zip
MAX_BUNDLE_BYTES = 1_000_000_000
SOURCE_DIRECTORY = "solutions"
# Windows's Extract All adds a second level, named after the zip.
NESTED_DIRECTORY_PATTERNS = ("*", "*/*")


def unpack_bundle(bundle: Path, root: Path) -> None:
    """Extract the zip `bundle` over the course directory `root`, unless it is invalid or older."""
    members = _read_zip(bundle)
    files = {root.joinpath(*path.parts[1:]): content for path, content in members.items()}
    is_inside_root = all(path.resolve().is_relative_to(root.resolve()) for path in files)
    if not is_inside_root or not _has_bundle_layout(list(members)):
        raise UserError(
            f"{bundle} does not have the layout that `fnlab release --bundle` writes, and could "
            "overwrite your work. Nothing is changed."
        )
    check_bundle_is_current(bundle, parse_stamp(files.get(root / BUNDLE_STAMP_FILE, b"")), root)
    for path, content in files.items():
        write_atomically(path, content)


def is_bundle_directory(directory: Path) -> bool:
    """Return True if `directory` is an unpacked bundle, as opposed to the course's repository."""
    return (directory / PACKAGE_MANIFEST).is_file() and not (directory / SOURCE_DIRECTORY).exists()


def find_nested_bundles(root: Path) -> list[Path]:
    """Return the subdirectories of `root` that hold a newer bundle than `root` does."""
    if not is_bundle_directory(root):
        return []
    stamp = read_stamp(root / BUNDLE_STAMP_FILE)
    return [
        path.parents[1]
        for pattern in NESTED_DIRECTORY_PATTERNS
        for path in sorted(root.glob(f"{pattern}/{BUNDLE_STAMP_FILE}"))
        if is_older(stamp, read_stamp(path))
    ]


def check_not_nested(root: Path) -> None:
    """Raise UserError if `root` is an unused bundle inside a course directory that is in use."""
    if (root / ASSIGNMENTS_DIRECTORY).exists():
        return
    for parent in root.parents[: len(NESTED_DIRECTORY_PATTERNS)]:
        if is_bundle_directory(parent) and (parent / ASSIGNMENTS_DIRECTORY).exists():
            raise UserError(
                f"{root} was unpacked inside your course directory, {parent}, which has your "
                "work. Run `fnlab update path/to/the.zip` there."
            )


def _read_zip(bundle: Path) -> dict[PurePosixPath, bytes]:
    if not bundle.is_file():
        raise UserError(f"{bundle} is not a file. Pass the path of the course's zip.")
    try:
        with zipfile.ZipFile(bundle) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if sum(member.file_size for member in members) > MAX_BUNDLE_BYTES:
                raise UserError(f"{bundle} unpacks to over 1 GB, so it is not the course's zip.")
            return {PurePosixPath(member.filename): archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{bundle} is corrupt ({error}). Download it again.") from None


def _has_bundle_layout(paths: list[PurePosixPath]) -> bool:
    """Return True if `paths` include released files, and no working copy of a notebook."""
    if not all(len(path.parts) > 1 and path.parts[0] == BUNDLE_ROOT for path in paths):
        return False
    top_level_names = {path.parts[1] for path in paths}
    has_working_copies = bool(top_level_names & {ASSIGNMENTS_DIRECTORY, LESSONS_DIRECTORY})
    return HANDOUT_DIRECTORY in top_level_names and not has_working_copies
