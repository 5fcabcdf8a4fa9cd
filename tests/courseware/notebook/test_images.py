"""Each image is displayed for manual grading, or replaced by a notice that it is missing."""

import base64
import io

import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from fnlab.courseware.execution import sandbox
from fnlab.courseware.execution.executor import execute_notebook
from fnlab.courseware.execution.outputs import convert_saved_outputs
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.courseware.notebook.images import MAX_RASTER_LENGTH
from fnlab.courseware.notebook.markdown_sanitizer import has_missing_image, sanitize_markdown


def make_image(image_format="PNG", height=8):
    """Return the MIME bundle of a noise image that is twice as wide as it is high."""
    pixels = np.random.default_rng(0).integers(256, size=(height, 2 * height, 3), dtype=np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, image_format)
    return {Image.MIME[image_format]: base64.b64encode(buffer.getvalue()).decode()}


@pytest.mark.parametrize(
    "source, name, mime_bundle",
    [
        ("![a](attachment:lösung.png)", "lösung.png", make_image()),
        ("![a](attachment:l%C3%B6sung.png)", "lösung.png", make_image()),
        ("![a](attachment:my proof.png)", "my proof.png", make_image()),
        ("![a](<attachment:my proof.png>)", "my proof.png", make_image()),
        ('![a](attachment:my%20proof%20(1).png "title")', "my proof (1).png", make_image("JPEG")),
        ("![a](attachment:a.webp)", "a.webp", make_image("WEBP")),
        ('<IMG width=30 src="attachment:a.png"/>', "a.png", make_image()),
        ("![a](attachment:a.png)", "a.png", make_image(height=700)),
    ],
)
def test_sanitize_markdown_normalizes_attachment_name_and_format(source, name, mime_bundle):
    sanitized, attachments = sanitize_markdown(source, {name: mime_bundle, "unused": make_image()})

    assert list(attachments) == ["picture-1"]
    [(mime_type, content)] = attachments["picture-1"].items()
    assert "](attachment:picture-1" in sanitized
    assert not has_missing_image(sanitized)
    assert mime_type in ("image/png", "image/jpeg")
    assert len(content) <= MAX_RASTER_LENGTH
    assert sanitize_markdown(sanitized, attachments) == (sanitized, attachments)


@pytest.mark.parametrize(
    "url, cause",
    [
        ("attachment:absent.png", "it is not in the notebook"),
        ("attachment:corrupt.png", "it is damaged, or of an unusual kind"),
        ("photo.jpg", "it is a file outside the notebook"),
    ],
)
def test_sanitize_markdown_missing_image_adds_stored_notice(url, cause):
    corrupt_attachments = {"corrupt.png": {"image/png": "AAAA"}}

    sanitized, attachments = sanitize_markdown(f"![a]({url})", corrupt_attachments)

    assert sanitized.endswith(f"*[A picture is missing here: {cause}.]*")
    assert has_missing_image(sanitized)
    assert "attachment:" not in sanitized
    assert not attachments


def test_saved_output_large_image_is_downscaled_without_cropping():
    [(mime_type, content)] = make_image(height=700).items()
    assert len(content) > 1_400_000

    [output] = convert_saved_outputs([{"data": {mime_type: content}}])

    downscaled = output.content
    width, height = Image.open(io.BytesIO(base64.b64decode(downscaled))).size
    assert len(downscaled) <= MAX_RASTER_LENGTH
    assert abs(width - 2 * height) < 3


def test_execute_notebook_displays_plot_with_any_figure_settings():
    formats = ("retina", "svg", "pdf")
    settings = [f"%config InlineBackend.figure_format = '{name}'" for name in formats]
    settings += ["%matplotlib notebook", "%matplotlib widget", "%matplotlib qt"]
    settings += ["plt.rcParams['figure.dpi'] = 400"]
    imports = "import numpy as np\nimport matplotlib.pyplot as plt"
    plot = "plt.imshow(np.random.rand(200, 200))\nplt.show()"
    cells = [new_code_cell(f"{imports}\n{setting}\n{plot}") for setting in settings]
    cells.append(new_code_cell("for i in range(80): display(i)"))
    config = ExecutionConfig(sandbox=sandbox.get_landlock_version() > 0)

    notebook = execute_notebook(new_notebook(cells=cells), config)

    for cell in notebook.cells[:-1]:
        [output] = cell.outputs
        [mime_type] = output.data
        assert mime_type.startswith("image/")
    assert notebook.metadata.fnlab["notes"] == ["some of the output of code cell 8 is left out"]
