"""The sandbox's rules as Python-level checks, which raise the same errors on every platform.

They apply with or without Landlock, so `fnlab check` fails where grading will. They stop accidents
only: Landlock stops code that bypasses them, such as a subprocess.
"""

import builtins
import os
import sys
from collections.abc import Callable, Sequence
from enum import IntEnum
from multiprocessing import synchronize
from pathlib import Path
from typing import Any, NoReturn

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NETWORK_EVENTS = ("socket.bind", "socket.connect", "socket.getaddrinfo", "socket.gethostbyname")


class _Access(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2  # implies READ


def apply_restrictions(
    readable_paths: Sequence[Path], writable_paths: Sequence[Path], private_paths: Sequence[Path]
) -> None:
    """Disable input(), multiprocessing, the network, and access to other paths than those given.

    The innermost listed path that contains a file determines the access to it.
    """
    access_by_path = dict.fromkeys(readable_paths, _Access.READ)
    access_by_path |= dict.fromkeys([*writable_paths, _resolve_path(os.devnull)], _Access.WRITE)
    access_by_path |= dict.fromkeys(private_paths, _Access.NONE)

    def get_access(path: Path) -> _Access:
        for ancestor in (path, *path.parents):
            if ancestor in access_by_path:
                return access_by_path[ancestor]
        return _Access.NONE

    def check_access(target: Any, required: _Access, directory_descriptor: int = -1) -> None:
        if isinstance(target, int) or directory_descriptor != -1:
            return  # the descriptor was checked when it was opened
        path = Path(os.fsdecode(target or os.curdir))
        # Some installers fill site-packages with symbolic links to a store that is not listed.
        paths = (_resolve_path(path), Path(os.path.abspath(path)))
        if max(map(get_access, paths)) < required:
            verb = "open" if required is _Access.READ else "write"
            raise PermissionError(f"the autograder cannot {verb} {path.name or path}")

    def handle_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if not event.startswith(("open", "os.", "socket.")):  # the frequent case, such as id()
            return
        if event == "open":
            path, _, flags = arguments
            check_access(path, _Access.WRITE if flags & _WRITE_FLAGS else _Access.READ)
        elif event in ("os.listdir", "os.scandir"):
            check_access(arguments[0], _Access.READ)
        elif event in ("os.mkdir", "os.remove", "os.rmdir"):
            check_access(arguments[0], _Access.WRITE, directory_descriptor=arguments[-1])
        elif event == "os.rename":
            source, destination, source_descriptor, destination_descriptor = arguments
            check_access(source, _Access.WRITE, source_descriptor)
            check_access(destination, _Access.WRITE, destination_descriptor)
        elif event in _NETWORK_EVENTS:
            raise PermissionError("the autograder has no network")

    builtins.input = _make_disabled_function(EOFError, "the autograder has no input for input()")
    synchronize.SemLock.__init__ = _make_disabled_function(  # type: ignore[method-assign]
        OSError, "the autograder has no multiprocessing; use a plain loop"
    )
    sys.addaudithook(handle_audit_event)


def _resolve_path(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _make_disabled_function(error_type: type[Exception], message: str) -> Callable[..., NoReturn]:
    def raise_error(*args: Any, **kwargs: Any) -> NoReturn:
        raise error_type(message)

    return raise_error
