"""Sliders over plain functions that draw one frame."""

import inspect
import os
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets
from IPython.display import HTML, display
from matplotlib.figure import Figure
from threadpoolctl import ThreadpoolController

from fnlab.plots.canvas import to_png

# A notebook saves only the id of a widget, which dies with its kernel. JupyterLab then writes an
# error in the widget's panel, and ignores any picture or text saved in the same output. So the note
# is an output of its own, whose style hides a panel with no widget in it, or else hides the note.
_NOTE = """<style>
.jp-OutputArea-child:has(.fnlab-note) + * .jp-OutputArea-output:not(:has(*)),
.jp-OutputArea-child:has(.fnlab-note):has(+ * .widget-slider) { display: none; }
</style>
<p class="fnlab-note"><em>This slider is not running.
To start it, run the cells above and then this one.</em></p>"""


class Sliders(ipywidgets.VBox):
    """A box of widgets that leaves a note in a saved notebook."""

    def _ipython_display_(self) -> None:
        display(HTML(_NOTE))
        display(self._repr_mimebundle_() | {"text/plain": ""}, raw=True)


def slider(draw: Callable[..., Figure], **stops: Iterable[Any]) -> Sliders | None:
    """Return one slider per keyword, above the figure that `draw` returns for their values.

    For example `slider(draw, p=range(101), k=[3, 5, 7])`. Each slider starts at that argument's
    default in `draw`, or else at its first stop. Under nbgrader, where a widget can stall the
    run, nothing is drawn and the result is None.
    """
    if os.environ.get("NBGRADER_EXECUTION"):
        return None
    signature = inspect.signature(draw)
    try:
        starts = signature.bind_partial()
        starts.apply_defaults()
        signature.bind(**stops)
    except TypeError as error:
        raise ValueError(f"The sliders must match the drawing function: {error}.") from None
    controls = {
        name: _control(name, list(values), starts.arguments.get(name))
        for name, values in stops.items()
    }
    picture, problem = ipywidgets.Image(format="png"), ipywidgets.Label()

    threads = ThreadpoolController()

    def frame() -> bytes:
        with threads.limit(limits=1):  # idle BLAS threads spin, and would slow the browser
            return to_png(draw(**{name: control.value for name, control in controls.items()}))

    def redraw(_: Any) -> None:
        try:
            picture.value, problem.value = frame(), ""
        except Exception as error:  # Jupyter would hide it and leave the old picture up
            picture.value, problem.value = b"", f"{type(error).__name__}: {error}"

    picture.value = frame()
    for control in controls.values():
        control.observe(redraw, "value")
    layout = ipywidgets.Layout(align_items="flex-start")
    return Sliders([*controls.values(), picture, problem], layout=layout)


def _control(name: str, stops: list[Any], start: Any) -> ipywidgets.SelectionSlider:
    if not stops:
        raise ValueError(f"The slider {name} has no stops. Pass a range or a list of values.")
    return ipywidgets.SelectionSlider(
        description=name,
        options=[(f"{stop:g}" if isinstance(stop, float) else str(stop), stop) for stop in stops],
        value=start if start in stops else stops[0],
        layout=ipywidgets.Layout(width="36em"),
    )
