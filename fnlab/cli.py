"""The `fnlab` command."""

import argparse
import io
import os
import pkgutil
import sys
import sysconfig
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import fnlab  # each command imports what it needs, since the libraries take seconds to load
from fnlab.courseware.errors import UserError
from fnlab.courseware.log_forwarding import forward_logs


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    parser = argparse.ArgumentParser(prog="fnlab", description="Tools of the fnlab course.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    lab = commands.add_parser(
        "lab",
        help="update the course and open its start page",
        epilog="Any other options go to JupyterLab.",
    )
    lab.set_defaults(run="fnlab.courseware.student.commands:run_lab")

    update = commands.add_parser("update", help="install the latest bundle, keeping your work")
    update.add_argument("bundle", nargs="?", type=Path, metavar="FILE.zip", help="a later zip")
    update.set_defaults(run="fnlab.courseware.student.commands:run_update")

    data = commands.add_parser("data", help="fetch the real data and show what is present")
    data.set_defaults(run="fnlab.cli:run_data")

    release = commands.add_parser("release", help="regenerate assignments/ from solutions/")
    release.add_argument("units", nargs="*", metavar="UNIT", help="number or name; default: all")
    release.add_argument("--check", action="store_true", help="only report; change nothing")
    release.add_argument(
        "--bundle",
        type=Path,
        metavar="PATH",
        help="write the students' copy, as a zip or a directory",
    )
    release.add_argument(
        "--gradescope", type=Path, metavar="FILE.zip", help="write one unit's autograder instead"
    )
    release.set_defaults(run="fnlab.grading.release.commands:run_release")

    _add_grading_commands(commands)

    check = commands.add_parser("check", help="show your visible score and hints before you submit")
    check.add_argument("notebook", type=Path, metavar="NOTEBOOK")
    check.set_defaults(run="fnlab.courseware.student.commands:run_check")

    reproduce = commands.add_parser("reproduce", help="recompute the sources' tables and figures")
    reproduce.add_argument(
        "targets",
        nargs="*",
        metavar="TARGET",
        type=str.lower,
        help="such as lab, table-2.1, figure-2.4 or all; with none, list them",
    )
    reproduce.add_argument("--jobs", type=int, default=-1, help="processes; default: one per core")
    reproduce.add_argument("--repeats", type=int, help="runs to average; default: the target's own")
    reproduce.add_argument("--out", type=Path, default=Path(), help="directory for the figures")
    reproduce.set_defaults(run="fnlab.cli:run_reproduce")

    options, others = parser.parse_known_args(arguments)
    if others and options.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    options.others = others
    _configure_process()
    try:
        with forward_logs(partial(print, flush=True)):
            return pkgutil.resolve_name(options.run)(options)
    except (UserError, OSError) as error:
        print(f"fnlab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("fnlab: interrupted.", file=sys.stderr)
        return 130
    except ModuleNotFoundError as error:
        if error.name != "fnlab.grading":
            raise
        print("fnlab: this is the students' copy, which cannot release or grade.", file=sys.stderr)
        return 1


def _add_grading_commands(commands: argparse._SubParsersAction) -> None:
    grade = commands.add_parser("grade", help="import and grade the submissions of one unit")
    grade.set_defaults(run="fnlab.grading.commands:run_grade")
    grade.add_argument("unit", metavar="UNIT", help="number or name")
    grade.add_argument(
        "submissions",
        nargs="?",
        type=Path,
        metavar="SUBMISSIONS",
        help="a zip, a directory or a single notebook to import",
    )
    grade.add_argument(
        "--only", metavar="ID", help="import only this student; without --out, grade no other"
    )
    grade.add_argument(
        "--force",
        action="store_true",
        help="execute unchanged attempts too; accept a doubtful download or a new --student",
    )

    add = grade.add_argument_group("attempts").add_argument
    add("--layout", metavar="NAME", help="how SUBMISSIONS names the students")
    add("--student", metavar="ID", help="whose single notebook SUBMISSIONS is")
    add("--replace", action="store_true", help="select the attempts in SUBMISSIONS")
    add("--select", type=int, action="append", default=[], metavar="N", help="select attempt N")
    add("--submitted-at", metavar="TIME", help="of a single notebook, as in '2027-01-31 23:59 UTC'")
    add("--extension", type=float, metavar="HOURS", help="extend the due date of --only ID")

    add = grade.add_argument_group("reports").add_argument
    add("--out", type=Path, metavar="DIR", help="the directory for grades.csv and the feedback")
    add("--roster", type=Path, metavar="FILE", help="Canvas's gradebook or Moodle's worksheet")
    add("--column", metavar="NAME", help="the roster's column for this unit")
    add("--relink", action="store_true", help="export to it, whatever was exported before")

    add = grade.add_argument_group("execution").add_argument
    add("--jobs", type=int, default=-1, help="notebooks at once; default: one per core")
    add("--scheduler", metavar="ADDRESS", help="execute the notebooks on a Dask cluster")
    add("--no-sandbox", action="store_true", help="run students' code with your permissions")

    attempts = commands.add_parser("attempts", help="list each student's attempts at one unit")
    attempts.set_defaults(run="fnlab.grading.commands:run_attempts")
    attempts.add_argument("unit", metavar="UNIT", help="number or name")

    archive = commands.add_parser("archive", help="end a term, or restore an archived one")
    archive.set_defaults(run="fnlab.grading.commands:run_archive")
    archive.add_argument("name", metavar="NAME", help="such as 2027-spring")
    archive.add_argument("--restore", action="store_true", help="move the term back")


def _configure_process() -> None:
    # nbgrader starts programs by name, and the environment may not have been activated.
    if (scripts := sysconfig.get_path("scripts")) not in os.get_exec_path()[:1]:
        os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
    # jsonschema would spend a second compiling this optional grammar, which no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whose encoding may not cover students' names
            stream.reconfigure(errors="backslashreplace")


def run_data(_: argparse.Namespace) -> int:
    problems = []
    for files in fnlab.datasets.files_by_name().values():
        for file in files:
            try:
                file.fetch()
            except (ValueError, OSError) as error:
                problems.append(error)
    print(fnlab.datasets.status())
    for problem in problems:
        print(f"fnlab: {problem}", file=sys.stderr)
    return 1 if problems else 0


def run_reproduce(options: argparse.Namespace) -> int:
    from fnlab._numerics.validation import require_choice
    from fnlab.reproduce import TARGETS, Runner

    try:
        runner = Runner(options.jobs, options.repeats)
        for name in options.targets:
            require_choice(name, "target", [*TARGETS, "all"])
    except ValueError as error:
        raise UserError(str(error)) from None
    if not options.targets:
        for name, target in TARGETS.items():
            print(f"{name:<13}{target.__doc__}")
    names = list(TARGETS) if "all" in options.targets else options.targets
    status = 0
    for name in names:
        try:
            text, figure = TARGETS[name](runner)
        except fnlab.datasets.DataUnavailableError as error:  # other targets may not need them
            print(f"fnlab: {name}: {error}", file=sys.stderr)
            status = 1
            continue
        print(text if len(names) == 1 else f"{name}\n\n{text}\n", flush=True)
        if figure:
            options.out.mkdir(parents=True, exist_ok=True)
            figure.savefig(path := options.out / f"{name}.png")
            print(f"Wrote {path}", file=sys.stderr)
    return status
