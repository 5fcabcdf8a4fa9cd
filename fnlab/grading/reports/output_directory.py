"""Replacing the reports in the output directory, without losing a file that a user wrote."""

import json
import logging
import tempfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from fnlab.courseware.errors import UserError
from fnlab.courseware.paths import write_atomically
from fnlab.grading.file_moves import move_all
from fnlab.grading.submissions.storage import hash_bytes

logger = logging.getLogger(__name__)

MANIFEST_FILE = ".fnlab-reports.json"  # the unit, and the hash of each file as it was written
BACKUP_DIRECTORY = "backups"
# An outdated one of these could be uploaded by mistake, so none is left in place.
CLASS_REPORT_NAMES = ("grades.csv", "upload.csv", "feedback.zip", "summary.html", "summary.png")


def check_output_directory(directory: Path, unit: str) -> None:
    """Raise a UserError if the directory has another unit's reports."""
    other_unit = _read_manifest(directory).get("unit", unit)
    if other_unit != unit and any((directory / name).exists() for name in CLASS_REPORT_NAMES):
        raise UserError(
            f"{directory} has the reports of {other_unit}, so nothing was changed. Pass another "
            f"--out for {unit}."
        )


def write_reports(directory: Path, unit: str, files: dict[str, bytes]) -> None:
    """Replace the earlier reports by `files`, either completely or not at all.

    An earlier report is deleted only if it is exactly as it was written. Any other file with a
    report's name is moved to a backup directory. Files with other names are not touched.
    """
    written_hashes = _read_manifest(directory).get("files", {})
    hashes = {name: hash_bytes(content) for name, content in files.items()}
    files = files | {MANIFEST_FILE: serialize_manifest(unit, hashes)}
    directory.mkdir(parents=True, exist_ok=True)
    backup_directory = directory / BACKUP_DIRECTORY / f"{datetime.now():%Y-%m-%d_%H%M%S.%f}"
    edited_names = []
    try:
        with tempfile.TemporaryDirectory(
            prefix=".", dir=directory, ignore_cleanup_errors=True
        ) as temporary_name:
            staging = Path(temporary_name)
            removals = []
            additions = []
            for name in dict.fromkeys([*CLASS_REPORT_NAMES, *written_hashes, *files]):
                path = directory / name
                old_content = path.read_bytes() if path.is_file() else None
                if old_content == files.get(name):
                    continue
                if name in files:
                    write_atomically(staging / "new" / name, files[name])
                    additions.append((staging / "new" / name, path))
                if old_content is None:
                    continue
                if name == MANIFEST_FILE or written_hashes.get(name) == hash_bytes(old_content):
                    removals.append((path, staging / "old" / name))
                else:
                    removals.append((path, backup_directory / name))
                    edited_names.append(name)
            move_all(removals + additions)
    except OSError as error:
        raise UserError(
            f"The grades are saved, but the reports in {directory} are still the old ones: "
            f"{error}. Close the file or free disk space, and run the command again."
        ) from None
    if edited_names:
        logger.warning(
            "Moved to %s, because they may have been edited: %s. Editing a report "
            "changes no grade; use formgrader for that.",
            backup_directory,
            ", ".join(edited_names[:5]) + (", ..." if len(edited_names) > 5 else ""),
        )


def serialize_manifest(unit: str, hashes: dict[str, str]) -> bytes:
    """Return the content of `MANIFEST_FILE`. `hashes` are by file name."""
    return json.dumps({"unit": unit, "files": hashes}, indent=1).encode()


def _read_manifest(directory: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads((directory / MANIFEST_FILE).read_bytes())
    return {}
