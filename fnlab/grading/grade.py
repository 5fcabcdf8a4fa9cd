"""Grading one unit: import, select, execute and report.

`fnlab grade`, formgrader's buttons and plain `nbgrader autograde` all call `grade_unit`.
"""

import logging
from collections.abc import Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from nbformat import NotebookNode

from fnlab.courseware.errors import UserError
from fnlab.courseware.execution import sandbox
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.courseware.notebook.cells import get_max_score, read_notebook
from fnlab.grading.autograde import Autograder
from fnlab.grading.course import ATTEMPTS_DIRECTORY, Course, Step
from fnlab.grading.gradebook.answer_fingerprints import hash_json
from fnlab.grading.gradebook.cell_sync import sync_cells
from fnlab.grading.gradebook.connection import open_gradebook
from fnlab.grading.gradebook.migrations import migrate_grades_table, migrate_report_manifest
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.gradebook.results import SubmissionResult, compute_results
from fnlab.grading.gradebook.schema import Setting, read_setting, write_setting
from fnlab.grading.lms.export import find_grade_column
from fnlab.grading.lms.roster import Roster
from fnlab.grading.lms.submitter import Layout
from fnlab.grading.release.assignment_generation import generate_assignment
from fnlab.grading.release.source_validation import (
    hash_execution_environment,
    validate_source_notebook,
)
from fnlab.grading.reports import rendering
from fnlab.grading.reports.lms_export import LmsExport
from fnlab.grading.reports.output_directory import check_output_directory, write_reports
from fnlab.grading.submissions.attempt import Attempt
from fnlab.grading.submissions.discovery import Upload, open_download
from fnlab.grading.submissions.duplicates import merge_duplicate_submissions
from fnlab.grading.submissions.identity import StudentResolver
from fnlab.grading.submissions.importer import Importer, ImportOptions
from fnlab.grading.submissions.notebook_finder import NotebookFinder
from fnlab.grading.submissions.submitted_import import import_submitted_directory
from fnlab.grading.worker_pool import WorkerPool, open_worker_pool

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class GradingRequest:
    """The options of `fnlab grade`."""

    unit: str
    import_options: ImportOptions | None = None
    roster: Roster | None = None
    output_directory: Path | None = None
    student_ids: Collection[str] | None = None  # whom to grade, unless reports are written
    selected_attempt_ids: Collection[int] = ()
    extension: timedelta | None = None  # to grant to `student_ids`
    force: bool = False  # whether to execute unchanged attempts too
    relink: bool = False
    jobs: int = -1
    scheduler: str | None = None


@dataclass(frozen=True)
class GradingRun:
    """The results of the requested students, and those whose final grade was not exported."""

    results: list[SubmissionResult]
    unexported_student_ids: Collection[str] = ()

    @property
    def is_successful(self) -> bool:
        """Whether every student has a score, and no grade was withheld from upload.csv."""
        return not self.unexported_student_ids and all(item.has_score for item in self.results)


def grade_unit(course: Course, request: GradingRequest) -> GradingRun:
    """Import the request's submissions, bring the scores up to date, and write the reports."""
    unit = course.get_unit(request.unit)
    assignment = generate_assignment(course, unit).notebook
    source = request.import_options.source if request.import_options else None
    config = course.get_execution_config(unit, *filter(None, (source, request.output_directory)))
    _check_paths(course, source, request.output_directory)
    if request.output_directory:
        migrate_report_manifest(course, request.output_directory)
        check_output_directory(request.output_directory, unit)
    roster = request.roster
    column = find_grade_column(roster, unit, get_max_score(assignment)) if roster else ""

    with ExitStack() as stack:
        uploads = _open_uploads(stack, course, request)
        worker_pool = stack.enter_context(open_worker_pool(request.jobs, request.scheduler))
        _check_sandbox(config, worker_pool)
        stack.enter_context(course.lock_gradebook())
        is_validated = _sync_source(course, unit, assignment, config, worker_pool)
        repository = SubmissionRepository(course, unit, stack.enter_context(open_gradebook(course)))
        if request.output_directory:
            migrate_grades_table(repository, request.output_directory)
        resolver = StudentResolver(repository.gradebook, unit, roster)
        lms_export = LmsExport(repository, resolver.accounts, roster, column) if roster else None
        if lms_export and not request.relink:
            lms_export.check_links()

        # Import
        importer = _create_importer(repository, resolver, assignment)
        import_submitted_directory(importer)
        imported = {}
        if request.import_options:
            imported = importer.import_uploads(uploads, request.import_options)
        merge_duplicate_submissions(repository, resolver)
        _save_choices_and_extension(repository, request)
        if lms_export:
            lms_export.link_attempts(imported.values(), request.relink)

        # Select and execute
        autograder = Autograder(repository, assignment, config)
        attempts = autograder.select_attempts()
        _log_unselected_imports(repository, imported)
        requested_ids = set(request.student_ids or repository.student_ids)
        if not request.output_directory:
            attempts = {key: attempts[key] for key in attempts if key in requested_ids}
        autograder.save_timestamps(attempts)
        outdated = autograder.find_outdated(attempts)
        if request.force:
            outdated |= {key: attempts[key] for key in attempts if key in requested_ids}
        if outdated and not is_validated:
            _validate_source(course, unit, assignment, config, worker_pool)
        autograder.execute_attempts(outdated, worker_pool)
        autograder.write_exchange_files(attempts)

        # Report
        results = compute_results(repository)
        requested_results = [result for result in results if result.student_id in requested_ids]
        logger.info("%s\n", rendering.format_table(requested_results))
        if request.output_directory:
            _write_reports(repository, results, request.output_directory, lms_export)
    return GradingRun(requested_results, lms_export.excluded_student_ids if lms_export else ())


def sync_submitted_directory(course: Course, unit: str) -> None:
    """Import what is new in submitted/, and write the selected attempts back. Nothing runs."""
    assignment = generate_assignment(course, unit).notebook
    with course.lock_gradebook():
        sync_cells(course, unit, assignment)
        with open_gradebook(course) as gradebook:
            repository = SubmissionRepository(course, unit, gradebook)
            resolver = StudentResolver(gradebook, unit)
            import_submitted_directory(_create_importer(repository, resolver, assignment))
            merge_duplicate_submissions(repository, resolver)
            Autograder(repository, assignment, course.get_execution_config(unit)).select_attempts()


def _check_paths(course: Course, source: Path | None, output_directory: Path | None) -> None:
    written = [course.get_step_directory(Step.AUTOGRADED), course.root / ATTEMPTS_DIRECTORY]
    if output_directory:
        written.append(output_directory)
    for directory in written:
        if source and directory.resolve().is_relative_to(source.resolve()):
            raise UserError(
                f"{directory} is inside the submissions, {source}, which must not change. Put the "
                "submissions in a directory of their own."
            )


def _open_uploads(stack: ExitStack, course: Course, request: GradingRequest) -> list[Upload]:
    """Return the uploads in the request's source, which stays open as long as `stack`."""
    options = request.import_options
    if options is None:
        return []
    if options.student:
        return stack.enter_context(open_download(options.source, layout=Layout.FILES))
    uploads = stack.enter_context(open_download(options.source, request.roster, options.layout))
    if options.source.resolve() != course.get_step_directory(Step.SUBMITTED).resolve():
        return uploads
    # The units' own directories in submitted/ are imported on every run. Only the rest is new.
    units = set(course.get_units())
    new_uploads = []
    for upload in uploads:
        files = [f for f in upload.files if units.isdisjoint(f.version_group.split("/")[1:-1])]
        if files:
            new_uploads.append(Upload(replace(upload.submitter, layout=Layout.FILES), files))
    return new_uploads


def _check_sandbox(config: ExecutionConfig, worker_pool: WorkerPool) -> None:
    if config.sandbox:
        unenforced_restrictions = sandbox.check_landlock_version(worker_pool.landlock_version)
        if unenforced_restrictions:
            logger.warning(
                "This kernel's sandbox hides files, but allows %s.",
                "; ".join(unenforced_restrictions),
            )


def _sync_source(
    course: Course,
    unit: str,
    assignment: NotebookNode,
    config: ExecutionConfig,
    worker_pool: WorkerPool,
) -> bool:
    """Save the assignment's cells in the gradebook. Return True if the source was validated.

    A source notebook is validated before it changes the gradebook, and so only if it has changed.
    """
    source_hash = hash_json([course.read_source(unit), hash_execution_environment(config)])
    with open_gradebook(course) as gradebook:
        has_changed = read_setting(gradebook, Setting.VALIDATED_SOURCE, unit) != source_hash
        if has_changed:
            _validate_source(course, unit, assignment, config, worker_pool)
            write_setting(gradebook, Setting.VALIDATED_SOURCE, source_hash, unit)
            gradebook.db.commit()
    sync_cells(course, unit, assignment)
    return has_changed


def _validate_source(
    course: Course,
    unit: str,
    assignment: NotebookNode,
    config: ExecutionConfig,
    worker_pool: WorkerPool,
) -> None:
    source = course.read_source(unit)
    validate_source_notebook(source, assignment, worker_pool, config, "Nobody was graded")


def _create_importer(
    repository: SubmissionRepository, resolver: StudentResolver, assignment: NotebookNode
) -> Importer:
    course = repository.course
    other_units = {}
    for unit in course.get_units():
        if unit != repository.unit:
            with suppress(UserError):  # another unit's invalid source must not block this unit
                other_units[unit] = read_notebook(course.get_source_path(unit).read_bytes())
    return Importer(repository, resolver, NotebookFinder(assignment, other_units))


def _save_choices_and_extension(repository: SubmissionRepository, request: GradingRequest) -> None:
    """Record the instructor's choices of attempts, and the extension."""
    unit = repository.unit
    if not repository.student_ids:
        raise UserError(f"There are no submissions of {unit}. Pass their zip or directory.")
    for student_id in request.student_ids or ():
        if not repository.has_submission(student_id):
            raise UserError(
                f"No student with the id {student_id} has submitted {unit}. "
                f"`fnlab attempts {unit}` lists the ids."
            )
        if request.extension is not None:
            if repository.gradebook.find_assignment(unit).duedate is None:
                raise UserError(
                    f"{unit} has no due date to extend. Set one with `nbgrader db assignment add "
                    f"{unit} --duedate='2027-01-31 23:59:00 UTC'`."
                )
            repository.update_submission(student_id, extension=request.extension or None)

    attempts = {
        attempt.id: (student_id, attempt)
        for student_id in repository.student_ids
        for attempt in repository.get_attempts(student_id)
    }
    for attempt_id in request.selected_attempt_ids:
        if attempt_id not in attempts:
            raise UserError(
                f"--select {attempt_id} is no attempt at {unit}. "
                f"`fnlab attempts {unit}` lists them."
            )
        student_id, attempt = attempts[attempt_id]
        repository.store.add_choice(repository.get_submission_id(student_id), attempt)
    repository.commit()


def _log_unselected_imports(repository: SubmissionRepository, imported: dict[str, Attempt]) -> None:
    for student_id, attempt in imported.items():
        if not repository.has_submission(student_id):  # merged into another student's
            continue
        selected = repository.get_selected_attempt(student_id)
        if selected and selected.upload_hash != attempt.upload_hash:
            logger.info(
                "%s: %s stays selected. For the imported one, run `fnlab grade %s --select %d`.",
                student_id,
                selected.describe(),
                repository.unit,
                attempt.id,
            )


def _write_reports(
    repository: SubmissionRepository,
    results: list[SubmissionResult],
    directory: Path,
    lms_export: LmsExport | None,
) -> None:
    title = repository.course.get_title(repository.unit)
    pages = {item.student_id: rendering.render_feedback_page(title, item) for item in results}
    files = {"grades.csv": rendering.render_grades_csv(results)}
    files |= rendering.render_summary(title, results)
    if lms_export:
        files |= lms_export.build_files(results, pages)
    elif (directory / "upload.csv").exists():
        logger.info(
            "The outdated upload.csv and feedback.zip are removed. For new ones, pass --roster."
        )
    names = ", ".join(name for name in files if name != "summary.png")
    for student_id, page in pages.items():
        files[f"feedback/{student_id}.html"] = page.encode()
    write_reports(directory, repository.unit, files)
    logger.info("Wrote %s and feedback/ in %s", names, directory)
