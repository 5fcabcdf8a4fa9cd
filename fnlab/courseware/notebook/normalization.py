"""Converting the untrusted JSON of a notebook file to a valid notebook.

Only known fields of the expected types are copied, so later stages need no type checks. nbformat's
reader is not used, because it rejects or alters the metadata and ids that other editors write.
"""

import json
import re
from typing import Any

from nbformat import NotebookNode, from_dict

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.images import find_image
from fnlab.courseware.notebook.metadata import extract_release_metadata
from fnlab.courseware.notebook.saved_outputs import read_saved_outputs

MAX_CELLS = 2000
MAX_POINTS = 10**9
CELL_ID_PATTERN = re.compile(r"[a-zA-Z0-9_-]{1,64}")  # from the nbformat 4.5 schema
NBGRADER_FLAGS = ("grade", "solution", "locked", "task")
NBGRADER_FIELD_TYPES = {"checksum": str, "cell_type": str, "schema_version": int}


def parse_notebook_json(content: bytes) -> dict[str, Any]:
    """Return the JSON of a notebook file, in which each cell is a dict, or raise UserError.

    Lone surrogates, which UTF-8 cannot encode, are replaced by "?" in all keys and values.
    """
    if not content.strip():
        raise UserError("the file is empty")
    try:
        text = json.dumps(json.loads(content), ensure_ascii=False)
        document = json.loads(text.encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"the file is truncated or not a notebook ({error})") from None
    if not isinstance(document, dict) or not isinstance(document.get("cells"), list):
        raise UserError("the file is JSON, but holds no cells")
    if len(document["cells"]) > MAX_CELLS:
        raise UserError(f"the notebook has more than {MAX_CELLS} cells")
    document["cells"] = [cell for cell in document["cells"] if isinstance(cell, dict)]
    return document


def normalize_notebook(document: dict[str, Any]) -> NotebookNode:
    """Return a valid nbformat 4.5 notebook with one cell for each cell of `document`."""
    try:
        cells = [_normalize_cell(raw_cell) for raw_cell in document["cells"]]
    except RecursionError:
        raise UserError("the notebook's JSON is nested too deeply") from None
    assign_cell_ids(cells)
    metadata = extract_release_metadata(get_field(document, "metadata", dict).get("fnlab"))
    return from_dict(
        {"nbformat": 4, "nbformat_minor": 5, "metadata": {"fnlab": metadata}, "cells": cells}
    )


def assign_cell_ids(cells: list[dict[str, Any]]) -> None:
    """Replace each missing, invalid or duplicate cell id by a unique one, deterministically."""
    reserved_ids = {get_field(cell, "id", str) for cell in cells}
    assigned_ids = set()
    counter = 0
    for cell in cells:
        cell_id = get_field(cell, "id", str)
        if cell_id in assigned_ids or not CELL_ID_PATTERN.fullmatch(cell_id):
            while f"generated-{counter}" in reserved_ids:
                counter += 1
            cell_id = f"generated-{counter}"
            counter += 1
        cell["id"] = cell_id
        assigned_ids.add(cell_id)


def get_field(mapping: dict[str, Any], key: str, expected_type: type) -> Any:
    """Return `mapping[key]` if it has `expected_type`, and otherwise that type's empty value."""
    value = mapping.get(key)
    return value if isinstance(value, expected_type) else expected_type()


def _normalize_cell(raw_cell: dict[str, Any]) -> dict[str, Any]:
    raw_metadata = get_field(raw_cell, "metadata", dict)
    cell_id = get_field(raw_cell, "id", str)
    cell = {
        "id": cell_id,
        "cell_type": "raw",
        "source": _normalize_text(raw_cell.get("source")),
        "metadata": {
            "original_id": cell_id,  # for matching, since a duplicate id is replaced
            "saved": read_saved_outputs(get_field(raw_cell, "outputs", list)),
            "tags": _normalize_tags(get_field(raw_metadata, "tags", list)),
            "nbgrader": _normalize_nbgrader_metadata(get_field(raw_metadata, "nbgrader", dict)),
        },
    }
    if raw_cell.get("cell_type") == "code":
        return cell | {"cell_type": "code", "execution_count": None, "outputs": []}
    if raw_cell.get("cell_type") == "markdown":
        cell["cell_type"] = "markdown"
    cell["attachments"] = _normalize_attachments(get_field(raw_cell, "attachments", dict))
    return cell


def _normalize_text(text: object) -> str:
    """Return a string, or a list of lines, as one string with Unix line endings."""
    if isinstance(text, list):
        text = "".join(map(str, text))
    return re.sub(r"\r\n?", "\n", text) if isinstance(text, str) else ""


def _normalize_tags(tags: list[Any]) -> list[str]:
    """Return the distinct tags that the schema allows: non-empty strings without a comma."""
    valid_tags = [tag for tag in tags if isinstance(tag, str) and tag and "," not in tag]
    return list(dict.fromkeys(valid_tags))


def _normalize_attachments(attachments: dict[str, Any]) -> dict[str, dict[str, str]]:
    """Reduce each attachment's MIME bundle to its image, if it has one."""
    bundles = {}
    for name, mime_bundle in attachments.items():
        image = find_image(mime_bundle)
        bundles[name] = dict([image]) if image else {}
    return bundles


def _normalize_nbgrader_metadata(raw_metadata: dict[str, Any]) -> dict[str, Any]:
    metadata = {"grade_id": get_field(raw_metadata, "grade_id", str)}
    for key in NBGRADER_FLAGS:
        if key in raw_metadata:
            metadata[key] = bool(raw_metadata[key])
    for key, expected_type in NBGRADER_FIELD_TYPES.items():
        if isinstance(raw_metadata.get(key), expected_type):
            metadata[key] = raw_metadata[key]
    points = raw_metadata.get("points")
    if isinstance(points, int | float) and 0 <= points <= MAX_POINTS:  # false for NaN
        metadata["points"] = points
    return metadata
