"""The layout of a course directory, and atomic file writes."""

import os
import secrets
from pathlib import Path

from fnlab.courseware.errors import UserError

HANDOUT_DIRECTORY = ".handout"  # the released files, at the same relative paths as working copies
ASSIGNMENTS_DIRECTORY = "assignments"
LESSONS_DIRECTORY = "notebooks"
BACKUPS_DIRECTORY = "backups"
PACKAGE_MANIFEST = f"{HANDOUT_DIRECTORY}/.package"  # lists the files of a bundle's fnlab package
CONFIG_FILE = "nbgrader_config.py"  # in the instructor's course directory
START_PAGE = f"{LESSONS_DIRECTORY}/00_start_here.ipynb"


def find_course_root(start: Path) -> Path:
    """Return the course directory that is or contains `start`.

    Symbolic links are not resolved: on Windows that would turn a mapped drive into a UNC path.
    """
    start = Path(os.path.abspath(start))
    for directory in (start, *start.parents):
        if (directory / HANDOUT_DIRECTORY).is_dir() or (directory / CONFIG_FILE).exists():
            return directory
    raise UserError(f"{start} is not in the course directory. Run this command there.")


def find_files(directory: Path, pattern: str = "**/*") -> list[Path]:
    """Return the sorted files that match `pattern`, except hidden files and directories."""
    return [
        path
        for path in sorted(directory.glob(pattern))
        if path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(directory).parts)
    ]


def read_directory(directory: Path) -> dict[str, bytes]:
    """Map the relative POSIX path of each non-hidden file below `directory` to its content."""
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in find_files(directory)
    }


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path`, creating its parents. After a failure the file is unchanged."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{secrets.token_hex(4)}.part")
    try:
        with temporary_path.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
