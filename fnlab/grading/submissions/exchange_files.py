"""The two files that nbgrader's exchange puts beside a submitted notebook."""

from datetime import UTC, datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from fnlab.courseware.errors import UserError
from fnlab.courseware.paths import write_atomically

TIMESTAMP_FILE = "timestamp.txt"
SECRET_FILE = "submission_secret.txt"  # from which the name of the feedback file is derived


def read_timestamp(directory: Path) -> datetime | None:
    """Return the submission time in UTC, or None if the directory has none."""
    path = directory / TIMESTAMP_FILE
    if not path.exists():
        return None
    try:
        return parse_utc(path.read_text("utf-8-sig").strip())
    except (ValueError, OverflowError) as error:
        raise UserError(f"{path} has no valid time ({error}). Correct or remove it.") from None


def write_timestamp(directory: Path, timestamp: datetime | None) -> None:
    """Write a time in UTC unless the directory already has it. For None, remove the file."""
    if timestamp is None:
        (directory / TIMESTAMP_FILE).unlink(missing_ok=True)
    elif read_timestamp(directory) != timestamp:
        write_atomically(directory / TIMESTAMP_FILE, f"{timestamp} UTC".encode())


def format_timestamp(timestamp: datetime | None) -> str:
    """Return the time in ISO 8601, which sorts chronologically, or "" for None."""
    return timestamp.isoformat() if timestamp else ""


def read_secret(directory: Path) -> str:
    """Return the submission's secret, or "" if the directory has none."""
    path = directory / SECRET_FILE
    return path.read_text("utf-8", errors="replace") if path.exists() else ""


def get_exchange_sequence(timestamp: datetime | None) -> float | None:
    """Return the sequence number of an attempt with this time in UTC."""
    return timestamp.replace(tzinfo=UTC).timestamp() if timestamp else None
