"""Moving several files or directories as one transaction."""

from pathlib import Path


def move_all(moves: list[tuple[Path, Path]]) -> None:
    """Rename each source to its target, in order. After any failure, undo the completed moves."""
    completed = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            completed.append((source, target))
    except BaseException:
        for source, target in reversed(completed):
            target.replace(source)
        raise
