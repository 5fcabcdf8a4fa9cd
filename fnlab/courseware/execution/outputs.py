"""Conversion of untrusted outputs to the nbformat outputs of an autograded notebook."""

from contextlib import suppress
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_output

from fnlab.courseware.execution.display_data import (
    MAX_HTML_TEXT_LENGTH,
    MAX_OUTPUT_COUNT,
    convert_image,
    convert_mime_bundle,
    truncate_text,
)
from fnlab.courseware.execution.protocol import CheckStatus, ErrorCategory, Output, OutputKind

MAX_ERROR_NAME_LENGTH = 100
_EXCESS_OUTPUTS = Output(OutputKind.OMITTED, "some outputs")


def parse_reported_outputs(reported: object) -> list[Output]:
    """Validate the outputs that a process reported. Malformed items are dropped."""
    if not isinstance(reported, list):
        return []
    outputs = []
    for item in _limit_output_count(reported, list(_EXCESS_OUTPUTS)):
        match item:
            case [OutputKind.IMAGE, str(content), str(mime_type), _]:
                outputs.append(convert_image(mime_type, content))
            case [str(kind), str(content), str(subtype), str(category)]:
                with suppress(ValueError):
                    outputs.append(
                        Output(OutputKind(kind), content, subtype, ErrorCategory(category))
                    )
    return outputs


def convert_saved_outputs(saved_outputs: list[dict[str, Any]]) -> list[Output]:
    """Convert the result of `read_saved_outputs`."""
    outputs = []
    for saved_output in _limit_output_count(saved_outputs, _EXCESS_OUTPUTS):
        match saved_output:
            case Output():
                outputs.append(saved_output)
            case {"data": mime_bundle}:
                outputs.append(convert_mime_bundle(mime_bundle))
            case {"ename": name, "evalue": message}:
                category = ErrorCategory.from_error_name(name)
                if name == "NotImplementedError":  # its origin is not recorded
                    category = ErrorCategory.STUB
                outputs.append(Output(OutputKind.ERROR, f"{name}: {message}", name, category))
    return outputs


def set_cell_outputs(cell: NotebookNode, outputs: list[Output]) -> None:
    """Store `outputs` in a cell that is not a test."""
    cell.outputs = [_make_notebook_output(output) for output in outputs]
    errors = [output for output in outputs if output.kind is OutputKind.ERROR]
    set_error_category(cell, errors[0].error_category if errors else None)


def set_cell_status(
    cell: NotebookNode,
    status: CheckStatus,
    message: str = "",
    error_category: ErrorCategory = ErrorCategory.OTHER,
    instructor_report: str = "",
) -> None:
    """Store the single output of a test cell, or of an aborted cell.

    Feedback shows `message`, which is stored as `evalue`. Only the instructor sees
    `instructor_report`, which is stored as `traceback` and defaults to `message`.
    """
    if status is CheckStatus.PASSED:
        cell.outputs = [new_output("stream", text="Correct.")]
        set_error_category(cell, None)
    else:
        cell.outputs = [_make_error_output(status.value, message, instructor_report or message)]
        set_error_category(cell, error_category)


def get_check_status(test_cell: NotebookNode) -> CheckStatus:
    """Return the status of an executed test cell."""
    return CheckStatus(test_cell.outputs[0].get("ename", CheckStatus.PASSED))


def get_error_category(cell: NotebookNode) -> ErrorCategory | None:
    """Return the category of the first error in an executed cell, or None if it has none."""
    category = cell.metadata.get("fnlab_error_category")
    return ErrorCategory(category) if category else None


def set_error_category(cell: NotebookNode, category: ErrorCategory | None) -> None:
    """Record in the cell's metadata the category that `get_error_category` returns."""
    if category is None:
        cell.metadata.pop("fnlab_error_category", None)
    else:
        cell.metadata["fnlab_error_category"] = category.value


def _limit_output_count(items: list[Any], placeholder: object) -> list[Any]:
    """Replace the excess items by `placeholder`. The last item is kept: it may be an error."""
    if len(items) <= MAX_OUTPUT_COUNT:
        return items
    return [*items[: MAX_OUTPUT_COUNT - 2], placeholder, items[-1]]


def _make_notebook_output(output: Output) -> NotebookNode:
    match output.kind:
        case OutputKind.IMAGE:
            return new_output("display_data", {output.subtype: output.content})
        case OutputKind.ERROR:
            return _make_error_output(output.subtype, output.content, output.content)
        case OutputKind.OMITTED:
            text = f"[Left out: {truncate_text(output.content)}]"
        case OutputKind.HTML_TEXT:
            text = truncate_text(output.content, MAX_HTML_TEXT_LENGTH)
        case OutputKind.TEXT:
            text = truncate_text(output.content)
    return new_output("stream", text=text.rstrip("\n") + "\n")


def _make_error_output(name: str, message: str, report: str) -> NotebookNode:
    return new_output(
        "error",
        ename=truncate_text(name[:MAX_ERROR_NAME_LENGTH]),
        evalue=truncate_text(message),
        traceback=truncate_text(report).splitlines(),
    )
