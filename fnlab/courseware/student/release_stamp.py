"""Release stamps, which order bundles so that an older one never replaces a newer one.

A bundle contains its stamp. A course directory also keeps the stamp that `fnlab update` last
installed, in a file that no bundle contains and that unzipping therefore cannot overwrite.
A bundle without a stamp is older than every bundle with one.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from fnlab.courseware.errors import UserError
from fnlab.courseware.paths import HANDOUT_DIRECTORY, write_atomically

BUNDLE_STAMP_FILE = f"{HANDOUT_DIRECTORY}/.release.json"
INSTALLED_STAMP_FILE = ".installed-release.json"


@dataclass(frozen=True)
class ReleaseStamp:
    """The release time of a bundle, and a hash of its other files."""

    time: datetime
    checksum: str

    def serialize(self) -> bytes:
        """Return the content of a stamp file."""
        fields = {"time": self.time.isoformat(), "checksum": self.checksum}
        return (json.dumps(fields) + "\n").encode()


def add_release_stamp(files: Mapping[str, bytes], destination: Path) -> dict[str, bytes]:
    """Return a bundle's `files`, keyed by their paths in the course directory, with a stamp.

    If `destination` is a directory bundle of the same files, its stamp is reused, so that git
    reports no change.
    """
    file_hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    checksum = hashlib.sha256(json.dumps(file_hashes, sort_keys=True).encode()).hexdigest()
    stamp = read_stamp(destination / BUNDLE_STAMP_FILE)
    if stamp is None or stamp.checksum != checksum:
        stamp = ReleaseStamp(datetime.now(UTC), checksum)
    return {**files, BUNDLE_STAMP_FILE: stamp.serialize()}


def parse_stamp(content: bytes) -> ReleaseStamp | None:
    """Return the stamp in a file's `content`, or None if it is not a valid stamp."""
    try:
        fields = json.loads(content)
        time = datetime.fromisoformat(fields["time"]).astimezone(UTC)
        return ReleaseStamp(time, fields["checksum"])
    except (ValueError, KeyError, TypeError):
        return None


def read_stamp(path: Path) -> ReleaseStamp | None:
    """Return the stamp in the file at `path`, or None if it is missing or invalid."""
    return parse_stamp(path.read_bytes()) if path.is_file() else None


def is_older(stamp: ReleaseStamp | None, other: ReleaseStamp | None) -> bool:
    """Return True if `stamp` was released before `other`, and with different files."""
    if other is None:
        return False
    if stamp is None:
        return True
    return stamp.checksum != other.checksum and stamp.time < other.time


def check_bundle_is_current(bundle: Path, stamp: ReleaseStamp | None, root: Path) -> None:
    """Raise UserError if the zip `bundle`, which has `stamp`, is older than the course `root`."""
    newer_files = [
        str(root / name)
        for name in (BUNDLE_STAMP_FILE, INSTALLED_STAMP_FILE)
        if is_older(stamp, read_stamp(root / name))
    ]
    if newer_files:
        raise UserError(
            f"{bundle} is older than the release that you already have, and would revert its "
            "corrections. Nothing is changed. To roll back deliberately, delete "
            f"{' and '.join(newer_files)}, and repeat this command."
        )


def check_directory_is_current(root: Path) -> None:
    """Raise UserError if an older bundle than the installed one was unpacked over `root`."""
    installed_stamp = read_stamp(root / INSTALLED_STAMP_FILE)
    if installed_stamp and is_older(read_stamp(root / BUNDLE_STAMP_FILE), installed_stamp):
        raise UserError(
            f"{root} now holds a bundle that is older than the one installed before (released "
            f"{installed_stamp.time:%Y-%m-%d %H:%M} UTC). Your notebooks are unchanged. Run "
            "`fnlab update path/to/the.zip` with the latest zip. To roll back deliberately, "
            f"delete {root / INSTALLED_STAMP_FILE}, and run `fnlab update`."
        )


def record_installed_stamp(root: Path) -> None:
    """Record the stamp of the bundle in `root` as installed, unless a later one is recorded."""
    stamp = read_stamp(root / BUNDLE_STAMP_FILE)
    installed_stamp = read_stamp(root / INSTALLED_STAMP_FILE)
    if stamp and (installed_stamp is None or installed_stamp.time < stamp.time):
        write_atomically(root / INSTALLED_STAMP_FILE, stamp.serialize())
