"""Support for students' notebooks in formats that earlier versions wrote.

Version 0.3.0 recorded no release checksums in a notebook's metadata. The checksums of its
notebooks are in `release_checksums_0.3.0.txt`, one notebook per line.
"""

from collections.abc import Set
from functools import cache
from pathlib import Path


def infer_release_checksums(cell_checksums: Set[str]) -> frozenset[str]:
    """Return the checksums of the 0.3.0 notebook that has the most of `cell_checksums`."""
    return max(_read_legacy_checksums(), key=lambda checksums: len(checksums & cell_checksums))


@cache
def _read_legacy_checksums() -> list[frozenset[str]]:
    path = Path(__file__).with_name("release_checksums_0.3.0.txt")
    return [frozenset(line.split()) for line in path.read_text("utf-8").splitlines()]
