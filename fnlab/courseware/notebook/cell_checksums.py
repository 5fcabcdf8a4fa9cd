"""Cell checksums, which distinguish released cells from a student's edits.

A released notebook lists the checksum of each of its cells in its metadata. Its unedited cells can
therefore be identified after a later release has changed them.
"""

import hashlib

from nbformat import NotebookNode

from fnlab.courseware.notebook.cells import normalize_source
from fnlab.courseware.notebook.metadata import get_fnlab_metadata
from fnlab.courseware.notebook.migrations import infer_release_checksums


def compute_cell_checksum(cell: NotebookNode) -> str:
    """Return a hash of the cell's normalized source. Outputs and metadata do not affect it."""
    return hashlib.sha256(normalize_source(cell).encode()).hexdigest()[:12]


def compute_cell_checksums(notebook: NotebookNode) -> frozenset[str]:
    """Return the checksums of the notebook's current cells."""
    return frozenset(map(compute_cell_checksum, notebook.cells))


def record_release_checksums(notebook: NotebookNode) -> None:
    """Store the checksums of all cells in the notebook's metadata."""
    get_fnlab_metadata(notebook)["provided"] = " ".join(map(compute_cell_checksum, notebook.cells))


def get_release_signature(notebook: NotebookNode) -> str:
    """Return the recorded checksums as one string that identifies the release, or ""."""
    return get_fnlab_metadata(notebook).get("provided", "")


def get_release_checksums(notebook: NotebookNode) -> frozenset[str]:
    """Return the checksums of the cells that the notebook had when it was released."""
    recorded_checksums = frozenset(get_release_signature(notebook).split())
    return recorded_checksums or infer_release_checksums(compute_cell_checksums(notebook))
