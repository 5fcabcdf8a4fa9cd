"""Which LMS assignment each attempt was submitted to. Its grade is exported only to that one.

A download does not name its assignment, so an attempt is linked when a roster is first passed.
"""

from typing import NamedTuple

from nbgrader.api import Gradebook
from sqlalchemy import select

from fnlab.grading.gradebook.schema import LMS_LINKS, replace_row


class Link(NamedTuple):
    """An attempt's unit, and the key of its LMS assignment."""

    unit: str
    assignment_key: str


def read_links(gradebook: Gradebook) -> dict[int, Link]:
    """Return the links of all units, by attempt id."""
    rows = gradebook.db.execute(select(LMS_LINKS))
    return {row.attempt_id: Link(row.unit, row.assignment_key) for row in rows}


def write_link(gradebook: Gradebook, attempt_id: int, link: Link) -> None:
    """Set an attempt's link in the current transaction."""
    replace_row(gradebook, LMS_LINKS, attempt_id=attempt_id, **link._asdict())


def copy_link(gradebook: Gradebook, source_id: int, target_id: int) -> None:
    """Give the target attempt the link of the source attempt, if that has one."""
    link = read_links(gradebook).get(source_id)
    if link:
        write_link(gradebook, target_id, link)


def delete_other_units_links(gradebook: Gradebook, unit: str, assignment_keys: set[str]) -> None:
    """Unlink these LMS assignments from every unit except `unit`."""
    is_other_unit = LMS_LINKS.c.unit != unit
    has_key = LMS_LINKS.c.assignment_key.in_(assignment_keys)
    gradebook.db.execute(LMS_LINKS.delete().where(is_other_unit, has_key))
