"""The `fnlab` entry of a notebook's metadata. Its keys are stored data."""

from typing import TypedDict

from nbformat import NotebookNode

MAX_TIMEOUT = 10**6  # seconds
MAX_MEMORY = 10**15  # bytes


class FnlabMetadata(TypedDict, total=False):
    """Each key is present only after the stage that writes it has run."""

    # In a released notebook
    provided: str  # the checksum of each cell, separated by spaces
    timeout: float  # seconds per cell
    memory: int  # bytes

    # In a reconstructed and executed submission
    notes: list[str]  # messages about misplaced answers, aborted cells and truncated outputs
    has_markers: bool  # whether it contains delimiters that only a source notebook has
    digest: str  # hash of all inputs to autograding


def get_fnlab_metadata(notebook: NotebookNode) -> FnlabMetadata:
    """Return the notebook's mutable `fnlab` metadata, creating it if it is absent."""
    return notebook.metadata.setdefault("fnlab", NotebookNode())


def extract_release_metadata(raw_metadata: object) -> FnlabMetadata:
    """Return the valid release keys of the untrusted `fnlab` metadata of a student's file."""
    metadata = FnlabMetadata()
    match raw_metadata:
        case {"provided": str(signature)}:
            metadata["provided"] = signature
    match raw_metadata:
        case {"timeout": int(timeout) | float(timeout), "memory": int(memory)}:
            if 0 < timeout <= MAX_TIMEOUT and 0 < memory <= MAX_MEMORY:  # false for NaN
                metadata["timeout"] = timeout
                metadata["memory"] = memory
    return metadata
