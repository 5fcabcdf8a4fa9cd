"""Deciding which results go into a roster's LMS assignment, and in which rows."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from fnlab.courseware.errors import UserError
from fnlab.grading.gradebook.lms_links import (
    Link,
    delete_other_units_links,
    read_links,
    write_link,
)
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.gradebook.results import SubmissionResult, compute_results
from fnlab.grading.lms.export import ExportEntry, build_upload_files, get_assignment_key
from fnlab.grading.lms.grade_sheet import parse_score
from fnlab.grading.lms.roster import Roster, RosterRow
from fnlab.grading.lms.submitter import Layout, Submitter
from fnlab.grading.status import SubmissionStatus
from fnlab.grading.submissions.accounts import AccountRegistry, get_row_key
from fnlab.grading.submissions.attempt import Attempt, Origin

MAX_NAMES_IN_ERROR = 5


class LmsExport:
    """The export of one unit's grades to one column of a roster."""

    def __init__(
        self,
        repository: SubmissionRepository,
        accounts: AccountRegistry,
        roster: Roster,
        column: str,
    ) -> None:
        self._repository = repository
        self._accounts = accounts
        self._roster = roster
        self._column = column
        self._keys_by_row_id = {
            row.id: get_assignment_key(roster, column, row) for row in roster.rows
        }
        self._keys = set(self._keys_by_row_id.values())
        self.excluded_student_ids: list[str] = []  # whose final grade `build_files` had to omit

    def check_links(self) -> None:
        """Raise a UserError if the column is another unit's, or the submissions another term's."""
        unit = self._repository.unit
        links = read_links(self._repository.gradebook)
        target = f"{self._column!r} in {self._roster.file_name}"
        for link in links.values():
            if link.assignment_key in self._keys and link.unit != unit:
                raise UserError(
                    f"{target} has the grades of {link.unit}, so nothing was changed. Pass the "
                    f"--roster and --column of {unit}. To overwrite those grades, pass --relink."
                )
        if not any(link.assignment_key in self._keys for link in links.values()):
            self._check_existing_grades(target)
        names = []
        for student_id, rows in self._match_rows().items():
            attempts = self._repository.get_attempts(student_id)
            keys = {links[attempt.id].assignment_key for attempt in attempts if attempt.id in links}
            if rows and keys and keys.isdisjoint(self._keys):
                names.append(rows[0].label)
        if names:
            raise UserError(
                f"{len(names)} on this roster ({'; '.join(names[:MAX_NAMES_IN_ERROR])}) submitted "
                f"{unit} to another LMS assignment than {target}, so nothing was changed. If a new "
                "term has begun, run `fnlab archive NAME` first. If those submissions count for "
                "this assignment, as after a change of section, pass --relink."
            )

    def link_attempts(self, imported: Collection[Attempt], relink: bool) -> None:
        """Link the attempts of the roster's students to this assignment, and commit.

        `imported` are those passed together with the roster, and are linked if they have no link.
        So are the attempts of an earlier import, newest import first, if it shares an upload with
        the linked attempts; or if most of it is on the roster and it is not a second LMS download.
        With `relink`, all are linked, whatever their previous links.
        """
        repository = self._repository
        links = read_links(repository.gradebook)
        attempts = {}
        new_links = {}
        for student_id, rows in self._match_rows().items():
            for attempt in repository.get_attempts(student_id):
                attempts[attempt.id] = attempt
                if rows and (relink or attempt.id not in links):
                    new_links[attempt.id] = Link(repository.unit, self._keys_by_row_id[rows[0].id])
        if relink:
            delete_other_units_links(repository.gradebook, repository.unit, self._keys)
            linked_ids = set(new_links)
        else:
            linked_ids = {key for key, link in links.items() if link.assignment_key in self._keys}
            linked_ids |= {attempt.id for attempt in imported} & set(new_links)

        for attempt_ids in repository.store.read_imports():
            batch = [attempts[key] for key in attempt_ids if key in attempts]
            unlinked = [attempt for attempt in batch if attempt.id not in links]
            matched_ids = [attempt.id for attempt in unlinked if attempt.id in new_links]
            if not matched_ids:
                continue
            linked = [attempts[key] for key in linked_ids if key in attempts]
            is_same_class = 2 * len(matched_ids) > len(unlinked)
            is_second_download = _has_lms_attempt(batch) and _has_lms_attempt(linked)
            if _has_common_upload(batch, linked) or (is_same_class and not is_second_download):
                linked_ids.update(matched_ids)
        for attempt_id in linked_ids & set(new_links):
            write_link(repository.gradebook, attempt_id, new_links[attempt_id])
        repository.commit()

    def build_files(
        self, results: list[SubmissionResult], feedback_pages: Mapping[str, str]
    ) -> dict[str, bytes]:
        """Return upload.csv and feedback.zip. `feedback_pages` are by student id."""
        links = read_links(self._repository.gradebook)
        rows_by_student = self._match_rows()
        students_by_row = defaultdict(list)
        for student_id, rows in rows_by_student.items():
            for row in rows:
                students_by_row[row.id].append(student_id)

        entries = []
        for result in results:
            student_id = result.student_id
            attempts = self._repository.get_attempts(student_id)
            rows = rows_by_student[student_id]
            if not rows and any(attempt.id in links for attempt in attempts):
                continue  # in another section
            if self._is_group(student_id):  # a member's own submission takes precedence
                rows = [row for row in rows if len(students_by_row[row.id]) == 1]
            duplicate_ids = [
                other_id
                for row in rows
                for other_id in students_by_row[row.id]
                if other_id != student_id and not self._is_group(other_id)
            ]
            if duplicate_ids:
                reason = (
                    f"{duplicate_ids[0]} matches the same row, {rows[0].label}. Remove one of the "
                    "two with `nbgrader db student remove ID --force`, which deletes that id's "
                    "grades in every unit"
                )
                rows = []
            else:
                reason = self._describe_exclusion(result, rows, links)
            if reason and result.status is SubmissionStatus.GRADED:
                self.excluded_student_ids.append(student_id)
            entries.append(
                ExportEntry(
                    name=result.student_name,
                    rows=rows,
                    submitter=self._get_lms_submitter(student_id),
                    score=None if reason else result.score,
                    max_score=result.max_score,
                    feedback_html=feedback_pages[student_id],
                    exclusion_reason=reason,
                    is_late=any(attempt.is_late for attempt in attempts),
                )
            )
        return build_upload_files(self._roster, self._column, entries)

    def _check_existing_grades(self, target: str) -> None:
        """Raise a UserError if half of the column already has grades that are not this unit's."""
        scores = {result.student_id: result.score for result in compute_results(self._repository)}
        scores_by_row_id = {
            row.id: round(scores[student_id], 2)
            for student_id, rows in self._match_rows().items()
            for row in rows
        }
        # The LMS may have entered 0 for missing submissions.
        other_rows = [
            row
            for row in self._roster.rows
            if parse_score(row.cells[self._column]) not in (None, 0, scores_by_row_id.get(row.id))
        ]
        if 2 * len(other_rows) >= len(self._roster.rows):
            raise UserError(
                f"{target} already has {len(other_rows)} grades that are not those of "
                f"{self._repository.unit}, so nothing was changed. Check --roster and --column. "
                "To overwrite those grades, pass --relink."
            )

    def _describe_exclusion(
        self, result: SubmissionResult, rows: list[RosterRow], links: Mapping[int, Link]
    ) -> str:
        """Return why the result must not be exported, or "" if it may be."""
        if result.status is not SubmissionStatus.GRADED:
            return f"the status is {result.status.value!r}"
        selected = self._repository.get_selected_attempt(result.student_id)
        link = links.get(selected.id) if selected else None
        if rows and not (link and link.assignment_key in self._keys):
            return (
                "nothing shows that the work was submitted to this LMS assignment. If it was, "
                "pass --relink. If it is an earlier term's, see `fnlab archive`"
            )
        return ""

    def _match_rows(self) -> dict[str, list[RosterRow]]:
        """Return the roster rows of each student who has a submission."""
        rows_by_account = defaultdict(list)
        for row in self._roster.rows:
            account = self._accounts.get(get_row_key(self._roster, row, self._repository.unit))
            if account:
                rows_by_account[account.student_id].append(row)

        rows_by_student = {}
        for student_id in self._repository.student_ids:
            rows = rows_by_account[student_id]
            submitter = self._get_lms_submitter(student_id)
            if submitter and submitter.layout is self._roster.system:
                # The roster verifies a download's own number, since it may be a group's.
                other_rows = [row for row in rows if row.id != submitter.lms_id]
                rows = self._roster.find_rows(submitter) or other_rows
            elif submitter and not rows:
                rows = self._roster.find_rows(submitter)
            rows_by_student[student_id] = rows
        return rows_by_student

    def _get_lms_submitter(self, student_id: str) -> Submitter | None:
        """Return the submitter of the student's latest attempt that an LMS has named."""
        plain_layouts = (Layout.FILES, Layout.FOLDERS, Layout.NBGRADER)
        attempts = [
            attempt
            for attempt in self._repository.get_attempts(student_id)
            if attempt.submitter.layout not in plain_layouts
        ]
        if not attempts:
            return None
        latest = max(
            attempts,
            key=lambda attempt: (
                attempt.submitter.layout is self._roster.system,
                attempt.sequence or 0,
                attempt.id,
            ),
        )
        return latest.submitter

    def _is_group(self, student_id: str) -> bool:
        submitter = self._get_lms_submitter(student_id)
        has_groups = any(row.group for row in self._roster.rows)
        return has_groups and submitter is not None and submitter.layout is Layout.MOODLE


def _has_lms_attempt(attempts: list[Attempt]) -> bool:
    return any(attempt.origin is Origin.LMS for attempt in attempts)


def _has_common_upload(first: list[Attempt], second: list[Attempt]) -> bool:
    """Return True if an upload is in both, as in two downloads of one assignment."""
    uploads = {(attempt.upload_hash, attempt.sequence) for attempt in first}
    return any((attempt.upload_hash, attempt.sequence) in uploads for attempt in second)
