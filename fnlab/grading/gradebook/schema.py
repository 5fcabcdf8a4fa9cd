"""fnlab's tables in nbgrader's gradebook. Sharing the database keeps them consistent with grades.

`submission_id` is the id of nbgrader's `SubmittedAssignment`. There are no foreign keys to
nbgrader's tables, so that its commands can remove a student. Rows left behind are ignored.

A change to a table, or to the JSON in a column, needs a new `SCHEMA_VERSION` and a migration.
"""

from enum import StrEnum
from typing import Any

from nbgrader.api import Gradebook
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Double,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    select,
)

SCHEMA_VERSION = 3
METADATA = MetaData()

SETTINGS = Table(
    "fnlab_setting",
    METADATA,
    Column("name", String(256), primary_key=True),
    Column("value", JSON),
)

# The fields of `Attempt`. Rows are only ever inserted.
ATTEMPTS = Table(
    "fnlab_attempt",
    METADATA,
    Column("id", Integer, primary_key=True),
    Column("submission_id", String(32), index=True),
    Column("origin", String(32)),
    Column("submitter", JSON),
    Column("source_name", Text),
    Column("imported_at", DateTime),
    Column("upload_hash", String(64)),
    Column("file_hashes", JSON),
    Column("content_hash", String(64)),
    Column("error_status", String(32)),
    Column("has_answers", Boolean),
    Column("notes", JSON),
    Column("sequence", Double),
    Column("submitted_at", DateTime),
    Column("is_local_time", Boolean),
    Column("is_late", Boolean),
    Column("exchange_secret", Text),
)

# The fields of `Choice`. Rows are only ever inserted, and a submission's last one applies.
CHOICES = Table(
    "fnlab_choice",
    METADATA,
    Column("id", Integer, primary_key=True),
    Column("submission_id", String(32), index=True),
    Column("attempt_id", Integer),
    Column("last_attempt_id", Integer),
    Column("chosen_at", DateTime),
)

# The attempts that each import contained, whether or not they were new.
IMPORTS = Table(
    "fnlab_import",
    METADATA,
    Column("id", Integer, primary_key=True),
    Column("unit", String(128)),
    Column("attempt_ids", JSON),
)

# The LMS assignment that each attempt was submitted to, such as "canvas:501".
LMS_LINKS = Table(
    "fnlab_lms_link",
    METADATA,
    Column("attempt_id", Integer, primary_key=True),
    Column("unit", String(128)),
    Column("assignment_key", String(128)),
)

# The fields of `Account`.
ACCOUNTS = Table(
    "fnlab_account",
    METADATA,
    Column("scope", String(256), primary_key=True),
    Column("lms_id", String(256), primary_key=True),
    Column("first_name", Text),
    Column("last_name", Text),
    Column("email", Text),
    Column("handles", JSON),
    Column("student_id", String(128)),
)

# The fields of `GradingRecord`, as one JSON object.
GRADING_RECORDS = Table(
    "fnlab_grading_record",
    METADATA,
    Column("submission_id", String(32), primary_key=True),
    Column("fields", JSON),
)


class Setting(StrEnum):
    """The names in `SETTINGS`."""

    SCHEMA_VERSION = "schema version"
    TERM_START = "term start"  # when the previous term was archived, in UTC
    VALIDATED_SOURCE = "validated source"  # per unit: the hash of the last validated source
    WITHDRAWN_GRADES = "withdrawn grades"  # per unit: manual grades of deleted cells


def read_setting(gradebook: Gradebook, setting: Setting, unit: str = "") -> Any:
    """Return the value, or None if it has not been written."""
    query = select(SETTINGS.c.value).where(SETTINGS.c.name == f"{setting}/{unit}")
    return gradebook.db.scalar(query)


def write_setting(gradebook: Gradebook, setting: Setting, value: Any, unit: str = "") -> None:
    """Set the value in the current transaction."""
    replace_row(gradebook, SETTINGS, name=f"{setting}/{unit}", value=value)


def replace_row(gradebook: Gradebook, table: Table, **values: Any) -> None:
    """Insert a row in the current transaction, in place of any with the same primary key."""
    has_same_key = [column == values[column.name] for column in table.primary_key]
    gradebook.db.execute(table.delete().where(*has_same_key))
    gradebook.db.execute(table.insert(), values)
