"""The commands `fnlab grade`, `fnlab attempts` and `fnlab archive`.

Each function imports what it needs, so that the fork server can start before nbgrader loads.
"""

import argparse
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from fnlab.courseware.errors import UserError
from fnlab.courseware.execution.processes import preload_fork_server

MAX_EXTENSION_HOURS = 24 * 366
# Each option on the left has an effect only together with the one on the right.
REQUIRED_OPTIONS = {
    "roster": "out",
    "column": "roster",
    "relink": "roster",
    "extension": "only",
    "layout": "submissions",
    "replace": "submissions",
    "student": "submissions",
    "submitted_at": "submissions",
}


def run_grade(options: argparse.Namespace) -> int:
    """Grade one unit. Return 1 if a submission has no score, or a roster row lacks its grade."""
    _check_options(options)
    if not options.scheduler:
        preload_fork_server()
    from fnlab.grading.course import Course
    from fnlab.grading.grade import GradingRequest, grade_unit
    from fnlab.grading.lms.roster import read_roster
    from fnlab.grading.submissions.importer import ImportOptions

    course = Course.find(Path.cwd())
    if options.no_sandbox:
        course.execution_config = replace(course.execution_config, sandbox=False)
    import_options = None
    if options.submissions:
        import_options = ImportOptions(
            source=options.submissions,
            layout=options.layout,
            student=options.student,
            submitted_at=_parse_time(options.submitted_at) if options.submitted_at else None,
            only=options.only,
            replace=options.replace,
            force=options.force,
        )
        needs_single_file = options.student or options.submitted_at
        if needs_single_file and not import_options.is_single_file:
            raise UserError(
                f"--student and --submitted-at need a single notebook, and {options.submissions} "
                "is not one."
            )
    request = GradingRequest(
        unit=options.unit,
        import_options=import_options,
        roster=read_roster(options.roster, options.column) if options.roster else None,
        output_directory=options.out,
        student_ids=[options.only] if options.only else None,
        selected_attempt_ids=options.select,
        extension=None if options.extension is None else timedelta(hours=options.extension),
        force=options.force,
        relink=options.relink,
        jobs=options.jobs,
        scheduler=options.scheduler,
    )
    return 0 if grade_unit(course, request).is_successful else 1


def run_attempts(options: argparse.Namespace) -> int:
    """Print each student's attempts at one unit."""
    from fnlab.grading.course import Course
    from fnlab.grading.gradebook.connection import open_gradebook
    from fnlab.grading.gradebook.repository import SubmissionRepository

    course = Course.find(Path.cwd())
    unit = course.get_unit(options.unit)
    with open_gradebook(course) as gradebook:
        repository = SubmissionRepository(course, unit, gradebook)
    if not repository.student_ids:
        print(f"There are no submissions of {unit}.")
    for student_id in repository.student_ids:
        print(student_id)
        selected = repository.get_selected_attempt(student_id)
        for attempt in repository.get_attempts(student_id):
            print(f"  {'*' if attempt is selected else ' '} {attempt.describe()}")
            for file_hash in attempt.file_hashes:
                print(f"      {repository.store.get_file_path(file_hash).relative_to(course.root)}")
    return 0


def run_archive(options: argparse.Namespace) -> int:
    """Archive the current term, or restore an archived one."""
    from fnlab.grading.archive import archive_term, restore_term
    from fnlab.grading.course import Course

    course = Course.find(Path.cwd())
    if options.restore:
        restore_term(course, options.name)
        print(f"Restored the term {options.name}.")
    else:
        directory = archive_term(course, options.name)
        print(f"Moved the term to {directory}.")
        print(f"To restore it, run `fnlab archive {options.name} --restore`.")
    return 0


def _check_options(options: argparse.Namespace) -> None:
    for name, required_name in REQUIRED_OPTIONS.items():
        value = getattr(options, name)
        if value is not None and value is not False and not getattr(options, required_name):
            required = "SUBMISSIONS" if required_name == "submissions" else f"--{required_name}"
            raise UserError(f"--{name.replace('_', '-')} needs {required}.")
    if options.extension is not None and not 0 <= options.extension <= MAX_EXTENSION_HOURS:
        raise UserError(
            f"--extension is {options.extension:g}, and must be 0 to {MAX_EXTENSION_HOURS} hours."
        )


def _parse_time(text: str) -> datetime:
    """Return an ISO 8601 time with a UTC offset, converted to UTC."""
    from nbgrader.utils import parse_utc

    try:
        time = datetime.fromisoformat(text.replace(" UTC", "Z"))
    except ValueError:
        time = None
    if time is None or time.tzinfo is None:
        raise UserError(
            f"--submitted-at is {text!r}. Give a date, a time and a time zone, as in "
            "'2027-01-31 23:59 UTC' or '2027-01-31 18:59-05:00'."
        )
    return parse_utc(time)
