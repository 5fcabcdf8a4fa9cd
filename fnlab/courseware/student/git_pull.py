"""Completing a `git pull` that git refused because the student had edited notebooks."""

import shutil
import subprocess
from pathlib import Path

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cell_checksums import compute_cell_checksums
from fnlab.courseware.notebook.cells import read_notebook
from fnlab.courseware.paths import ASSIGNMENTS_DIRECTORY, LESSONS_DIRECTORY
from fnlab.courseware.student.update import Change, ChangeType, CourseUpdater

UPSTREAM = "@{upstream}"


def finish_pull(root: Path) -> list[Change]:
    """Fast-forward to the fetched upstream commit, if local edits of notebooks prevented that.

    The index entries of those files are set to the upstream versions first, so the merge does not
    modify the working copies.
    """
    if not (root / ".git").exists() or not shutil.which("git"):
        return []
    upstream_changes = _find_modified_files(root, "HEAD", UPSTREAM)
    conflicts = sorted(upstream_changes & _find_modified_files(root, "HEAD"))
    if not conflicts or _run_git(root, "merge-base", "--is-ancestor", "HEAD", UPSTREAM).returncode:
        return []

    # Assignments are merged later, from HANDOUT_DIRECTORY. A clone has its lessons only in git.
    changes: list[Change] = []
    updater = CourseUpdater(root)
    for name in conflicts:
        if name.startswith(LESSONS_DIRECTORY) and name.endswith(".ipynb"):
            base = read_notebook(_run_git(root, "show", f"HEAD:{name}").stdout)
            release_content = _run_git(root, "show", f"{UPSTREAM}:{name}").stdout
            changes += updater.update_file(name, release_content, compute_cell_checksums(base))

    _run_git(root, "reset", "--quiet", UPSTREAM, "--", *conflicts)
    merge = _run_git(root, "merge", "--ff-only", "--no-autostash", UPSTREAM)
    if merge.returncode:
        _run_git(root, "reset", "--quiet", "HEAD", "--", *conflicts)
        raise UserError(f"git cannot finish the pull:\n{merge.stderr.decode(errors='replace')}")
    pull = Change(ChangeType.PULLED, "git", "finished the pull that your edits had blocked")
    return [pull, *changes]


def _run_git(root: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["git", *arguments], cwd=root, capture_output=True)


def _find_modified_files(root: Path, *commits: str) -> set[str]:
    """Return the assignments and lessons that `git diff COMMITS` reports as modified."""
    options = ("--name-only", "--no-renames", "--diff-filter=M", "-z")
    directories = (ASSIGNMENTS_DIRECTORY, LESSONS_DIRECTORY)
    output = _run_git(root, "diff", *options, *commits, "--", *directories).stdout.decode()
    return set(filter(None, output.split("\0")))
