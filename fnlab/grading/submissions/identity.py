"""Which student in nbgrader's gradebook a submitter is.

An id from a roster or an LMS download decides. A name is used only where there is no id.
"""

import hashlib
import re
from dataclasses import replace

from nbgrader.api import Gradebook, Student
from sqlalchemy import select

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.roster import Roster
from fnlab.grading.lms.submitter import Layout, Submitter, normalize_name, split_name
from fnlab.grading.submissions.accounts import (
    Account,
    AccountRegistry,
    create_submitter_accounts,
    get_row_key,
)

SAFE_ID = re.compile(r"[A-Za-z0-9][\w.@-]{0,63}(?<!\.)", re.ASCII)
WINDOWS_RESERVED_NAME = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


class StudentResolver:
    """Finds or creates the student of each submitter of one unit."""

    def __init__(self, gradebook: Gradebook, unit: str, roster: Roster | None = None) -> None:
        self._gradebook = gradebook
        self._unit = unit
        self._roster = roster
        self._student_ids = set(gradebook.db.scalars(select(Student.id)))
        self.accounts = AccountRegistry(gradebook, unit)
        if roster:
            self.accounts.save_roster(roster)

    @property
    def has_roster(self) -> bool:
        """Whether a roster was passed."""
        return self._roster is not None

    def is_known(self, submitter: Submitter) -> bool:
        """Return True if the submitter has an LMS id, or the name of a known person or student."""
        return bool(self._find_accounts(submitter) or self._find_by_name(submitter.name))

    def get_or_create_student(self, submitter: Submitter) -> str:
        """Return the submitter's student id, and assign the submitter's accounts to it."""
        accounts = self._find_accounts(submitter)
        assigned_ids = [account.student_id for account in accounts if account.student_id]
        student_id = assigned_ids[0] if assigned_ids else self._get_id_for_name(submitter, accounts)
        for account in accounts:
            self.accounts.save(replace(account, student_id=account.student_id or student_id))
        if student_id not in self._student_ids or len(assigned_ids) < len(accounts):
            self._save_student(student_id, submitter, accounts)
        return student_id

    def remove_student(self, student_id: str) -> None:
        """Remove a student from the gradebook, and commit."""
        self._gradebook.remove_student(student_id)
        self._student_ids.remove(student_id)

    def _find_accounts(self, submitter: Submitter) -> list[Account]:
        """Return the submitter's accounts: those in the file names first, and then the roster's."""
        accounts = []
        for account in create_submitter_accounts(submitter, self._unit):
            stored = self.accounts.get(account.key)
            if stored and not stored.has_name:
                stored = replace(account, student_id=stored.student_id)
            accounts.append(stored or account)
        if self._roster:
            rows = self._roster.find_rows(submitter)
            if len(rows) == 1 and submitter.layout is not self._roster.system:
                row_account = self.accounts.get(get_row_key(self._roster, rows[0], self._unit))
                accounts += filter(None, [row_account])
        if accounts or submitter.layout is Layout.MOODLE:  # whose default group has no number
            return accounts

        people = self.accounts.find_people(submitter.name)
        if len(people) <= 1:
            return people
        if submitter.name in self._student_ids and submitter.layout is Layout.NBGRADER:
            return []
        student_ids = ", ".join(person.student_id or person.lms_id for person in people)
        raise UserError(
            f"{submitter.name} matches {len(people)} students: {student_ids}. Pass --roster with "
            "the roster of this student's section, or pass the file alone with --student ID."
        )

    def _find_by_name(self, name: str) -> str | None:
        """Return the existing student id that was derived from exactly this name."""
        if name in self._student_ids:
            return name
        suffix = _hash_name(name)
        return min((item for item in self._student_ids if item.endswith(suffix)), default=None)

    def _get_id_for_name(self, submitter: Submitter, accounts: list[Account]) -> str:
        """Return the id of a student known only by this name, or else an unused id."""
        name = submitter.name
        student_id = self._find_by_name(name)
        if student_id is None:
            return name if submitter.layout is Layout.NBGRADER else self._create_id(name)
        if all(self.accounts.can_assign(account, student_id) for account in accounts):
            return student_id
        return self._create_id(f"{name}_{accounts[-1].lms_id}")  # another person has the name

    def _create_id(self, name: str) -> str:
        """Return an id that is safe in any file system and in a URL. A safe name is its own id."""
        is_unused = name.casefold() not in map(str.casefold, self._student_ids)
        if is_unused and SAFE_ID.fullmatch(name) and not WINDOWS_RESERVED_NAME.fullmatch(name):
            return name
        words = "".join(letter if normalize_name(letter) else " " for letter in name).split()
        return f"{'_'.join(words)[:48]}_{_hash_name(name)}".lstrip("_")

    def _save_student(self, student_id: str, submitter: Submitter, accounts: list[Account]) -> None:
        """Create the student, or fill in the name and e-mail if they are empty, and commit."""
        student = self._gradebook.update_or_create_student(student_id)
        self._student_ids.add(student_id)
        if accounts:
            first_name, last_name = accounts[-1].first_name, accounts[-1].last_name
            student.email = student.email or accounts[-1].email or None
        else:
            first_name, last_name = split_name(submitter.person)
        if not (student.first_name or student.last_name):
            student.first_name = first_name
            student.last_name = last_name if first_name else submitter.name
        self._gradebook.db.commit()


def _hash_name(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:8]
