"""Sliders and figures, without a kernel. The lessons' own frames are tested with the lessons."""

import dataclasses

import numpy as np
import pytest
from matplotlib.text import Text

from fnlab import datasets, plots, widgets
from fnlab.evaluation import Estimate


def draw(height=2, title="a"):
    if height == 0:
        raise ValueError("too flat")
    return plots.stems({title: [1, height]}, "x", "y")


def test_moving_a_slider_changes_the_picture():
    height, title, picture, _ = widgets.slider(draw, height=range(4), title=["b", "c"]).children
    assert (height.value, title.value) == (2, "b")
    first = bytes(picture.value)
    height.value = 3
    assert first.startswith(b"\x89PNG") and bytes(picture.value) != first
    height.value = 2
    assert bytes(picture.value) == first


def test_an_error_replaces_the_picture_until_the_next_move():
    height, picture, problem = widgets.slider(draw, height=range(4)).children
    height.value = 0
    assert (bytes(picture.value), problem.value) == (b"", "ValueError: too flat")
    height.value = 1
    assert picture.value and not problem.value


def test_nothing_is_drawn_under_nbgrader(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert widgets.slider(draw, height=[0]) is None


@pytest.mark.parametrize("stops", [{"width": [1]}, {"height": []}])
def test_bad_sliders_are_explained(stops):
    with pytest.raises(ValueError, match="width|no stops"):
        widgets.slider(draw, **stops)


@pytest.mark.parametrize("simulated", [True, False])
def test_every_figure_of_a_stand_in_says_so(simulated):
    data = dataclasses.replace(datasets.simulate("ovarian"), simulated=simulated)
    power = np.linspace(0, 1, data.X.shape[1])
    for figure in [
        plots.mutations(data),
        plots.spy({"A": data.adjacency}, data),
        plots.power_and_box(power, data),
        plots.mode_and_patients(power, data.y, data),
        plots.band_and_errors(power, power > 0.5, data.y, data),
        plots.curves([0, 1], {"a": [0, 1]}, "x", "y", data=data),
        plots.histograms({"a": [0, 1]}, "x", "y", data=data),
        plots.intervals({"a": Estimate(0.5, 0.4, 0.6)}, "x", data),
    ]:
        assert ("SIMULATED DATA" in [text.get_text() for text in figure.findobj(Text)]) == simulated
