"""Confinement of a process with Linux's Landlock and resource limits."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

import fnlab
from fnlab._numerics import cache
from fnlab.courseware.errors import UserError

SYSTEM_PATHS = ("/usr", "/lib", "/lib64", "/bin", "/etc", "/proc", "/sys", "/dev/urandom")
MACOS_SYSTEM_PATHS = ("/System/Library", "/Library", "/var/db/timezone", "/opt/X11")
MAX_FILE_BYTES = 200_000_000
# What Landlock cannot prevent before each ABI version. Version 1 restricts reads and writes.
OPERATIONS_BY_REQUIRED_VERSION = {
    3: "truncating your files (Linux 6.2 can)",
    4: "opening network connections (Linux 6.7 can)",
    6: "sending signals to your other processes (Linux 6.12 can)",
}


def get_landlock_version() -> int:
    """Return the kernel's Landlock ABI version, or 0 if Landlock is unavailable."""
    if sys.platform == "linux":
        import py_landlock

        with suppress(py_landlock.LandlockError):
            return int(py_landlock.get_abi_version())
    return 0


def check_landlock_version(version: int) -> list[str]:
    """Return the operations that ABI `version` cannot prevent. Raise a UserError if it is 0."""
    if not version:
        raise UserError(
            "There is no sandbox for the students' code: it requires Linux 5.13 or later, with "
            "Landlock, here or behind --scheduler. To run the code with your own permissions, pass "
            "--no-sandbox, or set c.ExecuteApart.sandbox = False in nbgrader_config.py."
        )
    return [
        operation
        for required_version, operation in OPERATIONS_BY_REQUIRED_VERSION.items()
        if version < required_version
    ]


def get_readable_paths() -> list[Path]:
    """Return the paths of the operating system, the Python installation and the data sets."""
    paths: list[str | Path | None] = [*SYSTEM_PATHS]
    if sys.platform == "darwin":
        paths += MACOS_SYSTEM_PATHS
    paths.append(os.environ.get("SYSTEMROOT"))  # Windows
    paths += [sys.prefix, sys.base_prefix, *sys.path, Path(fnlab.__file__).parent]
    paths += [cache.folder(), os.environ.get("FNLAB_DATA")]
    return [Path(path).resolve() for path in paths if path]


def apply_landlock(scratch_directory: Path, private_directories: Sequence[Path]) -> None:
    """Allow this process to read only `get_readable_paths()`, and write only `scratch_directory`.

    `private_directories` are excluded, except for readable paths that lie inside them.
    """
    if not get_landlock_version():
        raise OSError("This system has no Landlock.")
    from py_landlock import AccessFs, Landlock

    ruleset = Landlock(strict=False)  # ignores the access rights that the kernel lacks
    for root in get_readable_paths():
        for path in _exclude_directories(root, private_directories):
            access = AccessFs.READ_FILE | AccessFs.EXECUTE
            if path.is_dir():
                access |= AccessFs.READ_DIR
            ruleset.add_path_rule(path, access=access)
    ruleset.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    ruleset.allow_read_write(scratch_directory)
    # Without REFER, a rename between two directories fails with EXDEV.
    ruleset.add_path_rule(scratch_directory, access=AccessFs.REFER)
    ruleset.apply()


def set_resource_limits(additional_memory_bytes: int) -> None:
    """Limit the address space and the file size, and disable core dumps. Linux only."""
    if sys.platform != "linux":
        return
    import resource

    limits = {
        resource.RLIMIT_AS: psutil.Process().memory_info().vms + additional_memory_bytes,
        resource.RLIMIT_FSIZE: MAX_FILE_BYTES,
        resource.RLIMIT_CORE: 0,
    }
    for resource_id, limit in limits.items():
        _, hard_limit = resource.getrlimit(resource_id)
        if hard_limit != resource.RLIM_INFINITY:
            limit = min(limit, hard_limit)  # raising a hard limit requires privileges
        resource.setrlimit(resource_id, (limit, limit))


def _exclude_directories(root: Path, excluded: Sequence[Path]) -> Iterator[Path]:
    """Yield paths that cover `root` except for `excluded`. Landlock has no deny rules."""
    if not root.exists() or root in excluded:
        return
    if not any(directory.is_relative_to(root) for directory in excluded):
        yield root
        return
    for child in root.iterdir():
        if not child.is_symlink():
            yield from _exclude_directories(child, excluded)
