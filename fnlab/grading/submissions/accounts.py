"""The people that rosters and LMS downloads have named, and the student id of each."""

from collections import Counter
from dataclasses import asdict, dataclass, replace

from nbgrader.api import Gradebook, Student
from sqlalchemy import select

from fnlab.grading.gradebook.schema import ACCOUNTS, replace_row
from fnlab.grading.lms.roster import Roster, RosterRow
from fnlab.grading.lms.submitter import (
    Layout,
    Submitter,
    matches_name,
    normalize_name,
    split_name,
)

# In these layouts a student's id differs between assignments.
PER_ASSIGNMENT_LAYOUTS = (Layout.MOODLE, Layout.CANVAS_ANONYMOUS, Layout.BLACKBOARD)


@dataclass(frozen=True)
class Account:
    """A person or a group in an LMS. `lms_id` is unique within `scope`, which is SYSTEM[/UNIT]."""

    scope: str
    lms_id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""  # only if nobody else on the roster has it
    handles: tuple[str, ...] = ()  # logins and other ids
    student_id: str | None = None  # None until the person has submitted

    @property
    def key(self) -> tuple[str, str]:
        """The primary key."""
        return self.scope, self.lms_id

    @property
    def system(self) -> str:
        """The scope without its unit."""
        return self.scope.partition("/")[0]

    @property
    def shared_id(self) -> str:
        """What a person's Moodle accounts have in common: the e-mail address. Otherwise empty."""
        return self.email if self.system == Layout.MOODLE else ""

    @property
    def has_name(self) -> bool:
        """Whether a roster or a download has named the account's owner."""
        return bool(self.first_name or self.last_name)

    def has_identifier(self, text: str) -> bool:
        """Return True if the text is the account's id, login, e-mail or full name."""
        handles = (*self.handles, self.email) if self.email else self.handles
        if matches_name(text, self.lms_id, self.first_name, self.last_name, handles):
            return True
        # A Canvas download has only the joined form, such as "quillmara".
        first_name, last_name = split_name(text.replace("_", " "))
        joined_name = normalize_name(self.last_name + self.first_name)
        return bool(joined_name) and normalize_name(last_name + first_name) == joined_name

    def is_other_person(self, other: "Account") -> bool:
        """Return True if the ids prove that the two accounts have different owners."""
        if self.scope == other.scope:
            return self.lms_id != other.lms_id
        if self.system == other.system and self.email and other.email:
            return self.email != other.email
        return False


def get_scope(layout: Layout, unit: str) -> str:
    """Return the scope in which the layout's ids are unique."""
    return f"{layout}/{unit}" if layout in PER_ASSIGNMENT_LAYOUTS else layout.value


def get_row_key(roster: Roster, row: RosterRow, unit: str) -> tuple[str, str]:
    """Return the key of a roster row's account."""
    scope = get_scope(roster.system, unit)
    if row.group:  # the downloads then have group numbers, which may equal members' numbers
        scope += "/member"
    return scope, row.id


def create_submitter_accounts(submitter: Submitter, unit: str) -> list[Account]:
    """Return the accounts that a download's file names state; none for a plain name."""
    first_name, last_name = split_name(submitter.person)
    scope = get_scope(submitter.layout, unit)
    accounts = []
    if submitter.login:
        accounts.append(
            Account(f"{submitter.layout}-login", submitter.login, first_name, last_name)
        )
    if submitter.lms_id:
        accounts.append(Account(scope, submitter.lms_id, first_name, last_name))
    return accounts


class AccountRegistry:
    """All accounts in the gradebook. Changes are written in its current transaction."""

    def __init__(self, gradebook: Gradebook, unit: str) -> None:
        self._gradebook = gradebook
        self._unit = unit
        self._accounts: dict[tuple[str, str], Account] = {}
        student_ids = set(gradebook.db.scalars(select(Student.id)))
        for row in gradebook.db.execute(select(ACCOUNTS)).mappings().all():
            account = replace(Account(**row), handles=tuple(row["handles"]))
            self._accounts[account.key] = account
            if account.student_id not in student_ids:  # the student has been removed
                self.save(replace(account, student_id=None))

    def get(self, key: tuple[str, str]) -> Account | None:
        """Return the account with this key, if there is one."""
        return self._accounts.get(key)

    def get_student_accounts(self, student_id: str) -> list[Account]:
        """Return the accounts that belong to a student."""
        return [account for account in self._accounts.values() if account.student_id == student_id]

    def find_people(self, text: str) -> list[Account]:
        """Return one account for each person in this unit whom the text may denote."""
        people: dict[object, Account] = {}
        student_ids_by_email = self._get_student_ids_by_email()
        for account in self._accounts.values():
            applies_to_unit = account.scope.split("/")[1:2] in ([], [self._unit])
            if applies_to_unit and account.has_name and account.has_identifier(text):
                student_id = account.student_id or student_ids_by_email.get(account.shared_id)
                person = student_id or account.shared_id or account.key
                people.setdefault(person, replace(account, student_id=student_id))
        return list(people.values())

    def can_assign(self, account: Account, student_id: str) -> bool:
        """Return False if the student's accounts prove that this one is another person's."""
        others = self.get_student_accounts(student_id)
        return not any(other.has_name and other.is_other_person(account) for other in others)

    def save(self, account: Account) -> None:
        """Add or replace an account."""
        if self._accounts.get(account.key) != account:
            self._accounts[account.key] = account
            replace_row(self._gradebook, ACCOUNTS, **asdict(account))

    def save_roster(self, roster: Roster) -> None:
        """Save each row as an account, so that later files can be matched without the roster."""
        email_counts = Counter(row.email.casefold() for row in roster.rows)
        student_ids_by_email = self._get_student_ids_by_email()
        for row in roster.rows:
            key = get_row_key(roster, row, self._unit)
            email = row.email.casefold() if email_counts[row.email.casefold()] == 1 else ""
            account = Account(*key, row.first_name, row.last_name, email, tuple(row.handles))
            if not account.has_name:  # graded anonymously
                account = replace(account, last_name=row.label)
            stored = self.get(key)
            student_id = stored.student_id if stored else None
            student_id = student_id or student_ids_by_email.get(account.shared_id)
            self.save(replace(account, student_id=student_id))

    def _get_student_ids_by_email(self) -> dict[str, str]:
        return {
            account.shared_id: account.student_id
            for account in self._accounts.values()
            if account.shared_id and account.student_id
        }
