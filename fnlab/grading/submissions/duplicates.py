"""Merging two submissions that turn out to be one student's.

That happens if a file was imported under a plain name, or anonymously, before a roster or a
download gave the student's id, or if a student has submitted to two Moodle assignments.
"""

import logging
import shutil
from dataclasses import replace

from fnlab.grading.course import Step
from fnlab.grading.gradebook.lms_links import copy_link
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.lms.submitter import Layout
from fnlab.grading.submissions.identity import StudentResolver
from fnlab.grading.submissions.submitted_view import remove_directory

logger = logging.getLogger(__name__)


def merge_duplicate_submissions(
    repository: SubmissionRepository, resolver: StudentResolver
) -> None:
    """Merge submissions that a name, a Canvas attachment or an e-mail links, and commit."""
    owners_by_attachment = {
        attachment_id: student_id
        for student_id in reversed(repository.student_ids)
        for attempt in repository.get_attempts(student_id)
        if attempt.submitter.layout is Layout.CANVAS
        for attachment_id in attempt.submitter.attachments
    }
    owners_by_shared_id: dict[str, str] = {}
    for student_id in repository.student_ids:
        accounts = resolver.accounts.get_student_accounts(student_id)
        systems = {account.system for account in accounts if account.has_name}
        if not systems:
            owner_id = _resolve_owner_by_name(repository, resolver, student_id)
        elif systems == {Layout.CANVAS_ANONYMOUS}:
            # Canvas keeps an attachment's id when it reveals the names.
            owner_ids = [
                owners_by_attachment.get(attachment_id)
                for attempt in repository.get_attempts(student_id)
                for attachment_id in attempt.submitter.attachments
            ]
            owner_id = next(filter(None, owner_ids), None)
        else:
            shared_ids = [account.shared_id for account in accounts if account.shared_id]
            owner_id = (
                owners_by_shared_id.setdefault(shared_ids[0], student_id) if shared_ids else None
            )
        if owner_id and owner_id != student_id:
            for account in accounts:
                resolver.accounts.save(replace(account, student_id=owner_id))
            _merge_submission(repository, student_id, owner_id)
            if not repository.gradebook.find_student(student_id).submissions:
                resolver.remove_student(student_id)
    repository.commit()


def _resolve_owner_by_name(
    repository: SubmissionRepository, resolver: StudentResolver, student_id: str
) -> str | None:
    """Return the student whom the submission's name denotes. An unassigned account is assigned."""
    people = resolver.accounts.find_people(repository.get_record(student_id).student_name)
    if len(people) != 1:
        return None
    if people[0].student_id is None:
        resolver.accounts.save(replace(people[0], student_id=student_id))
    return people[0].student_id


def _merge_submission(repository: SubmissionRepository, duplicate_id: str, owner_id: str) -> None:
    """Copy the attempts, manual grades and extension to the owner, and remove the duplicate."""
    logger.info("%s is the same student as %s. Their attempts are merged.", duplicate_id, owner_id)
    is_only_submission = not repository.get_attempts(owner_id)
    name = repository.get_record(duplicate_id).student_name
    submission_id = repository.ensure_submission(owner_id, name)
    copies = {}
    for attempt in repository.get_attempts(duplicate_id):
        copies[attempt.id] = repository.store.add_attempt(submission_id, attempt)
        copy_link(repository.gradebook, attempt.id, copies[attempt.id].id)
    repository.store.add_import(copies.values())
    choice = repository.store.get_choice(repository.get_submission_id(duplicate_id))
    # A choice still holds only if it was made among exactly these attempts.
    if choice and is_only_submission and choice.last_attempt_id == max(copies):
        repository.store.add_choice(submission_id, copies[choice.attempt_id])

    _copy_manual_grades(repository, duplicate_id, owner_id)
    rows = repository.read_submission_rows()
    extension = rows[owner_id].extension or rows[duplicate_id].extension
    repository.update_submission(owner_id, extension=extension)
    stored_hashes = [key for attempt in copies.values() for key in attempt.file_hashes]
    repository.remove_submission(duplicate_id)
    submitted = repository.course.get_student_directory(
        Step.SUBMITTED, duplicate_id, repository.unit
    )
    remove_directory(submitted, stored_hashes)
    for step in (Step.AUTOGRADED, Step.FEEDBACK):
        directory = repository.course.get_student_directory(step, duplicate_id, repository.unit)
        shutil.rmtree(directory, ignore_errors=True)


def _copy_manual_grades(repository: SubmissionRepository, duplicate_id: str, owner_id: str) -> None:
    """Copy the grades with their fingerprints, so that the next execution flags stale ones.

    If the owner already has manual grades, those stay, and the duplicate's are logged.
    """
    source = repository.find_notebook_entry(duplicate_id)
    target = repository.find_notebook_entry(owner_id)
    grades = [item for item in source.grades if item.manual_score is not None or item.extra_credit]
    comments = [item for item in source.comments if item.manual_comment]
    owner_is_graded = any(
        grade.manual_score is not None or grade.extra_credit for grade in target.grades
    ) or any(comment.manual_comment for comment in target.comments)
    if owner_is_graded:
        for grade in grades:
            logger.warning("Not kept: %s's score %g for %s.", duplicate_id, grade.score, grade.name)
        for comment in comments:
            logger.warning("Not kept: %s's comment %r.", duplicate_id, comment.manual_comment)
        return

    target_grades = {grade.name: grade for grade in target.grades}
    for grade in source.grades:
        for column in ("manual_score", "extra_credit", "needs_manual_grade"):
            setattr(target_grades[grade.name], column, getattr(grade, column))
    target_comments = {comment.name: comment for comment in target.comments}
    for comment in comments:
        target_comments[comment.name].manual_comment = comment.manual_comment
    source_record = repository.get_record(duplicate_id)
    target_record = repository.get_record(owner_id)
    target_record.fingerprints = source_record.fingerprints
    target_record.graded_fingerprints = source_record.graded_fingerprints
    target_record.stale_grade_ids = source_record.stale_grade_ids
    target_record.input_hash = ""
    repository.save_record(owner_id)
