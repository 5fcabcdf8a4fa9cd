"""Figures 2.7 to 2.10 and Table 2.7: Gaussians with the means and covariances of the CNS study.

Standardisation is pooled, as in the tables that reproduce. One row shows the text's instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fnlab import SmoothnessClassifier, SmoothnessFeatures, datasets, plots
from fnlab.reproduce.methods import accuracies, predictions
from fnlab.reproduce.runs import Printed, Report, Runner, score_table


@dataclass(frozen=True)
class Setting:
    """One point of a sweep. The defaults are the dissertation's a = 0.5 and b = 0.15."""

    n_features: int = 200
    mean_gap: float = 0.0
    covariance_gap: float = 0.7
    noise: float = 0.0
    n_training: int = 500


def figure_2_7(runner: Runner) -> Report:
    """Accuracy against the gap between the means."""
    gaps = (0.0, 0.1, 0.2, 0.4, 0.7, 1.0)
    return _sweep(runner, Setting(covariance_gap=1), "mean_gap", gaps, "share of the mean gap")


def figure_2_8(runner: Runner) -> Report:
    """Accuracy against the gap between the covariances."""
    gaps = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
    return _sweep(runner, Setting(), "covariance_gap", gaps, "share of the covariance gap")


def figure_2_9(runner: Runner) -> Report:
    """Accuracy against noise."""
    return _sweep(runner, Setting(), "noise", (0, 0.5, 1, 1.5, 2, 3), "noise (gene SDs)")


def figure_2_10(runner: Runner) -> Report:
    """Accuracy against the number of training samples."""
    sizes = (40, 80, 150, 250, 350, 450)
    return _sweep(runner, Setting(n_features=100), "n_training", sizes, "training samples")


def table_2_7(runner: Runner) -> Report:
    """Accuracy against the number of genes."""
    printed = {
        "p features, RBF SVM": (81.43, 94.79, 97.54, 99.4, 99.5),
        "smoothness, RBF SVM": (78.84, 91.44, 95.05, 97.69, 99.3),
        "p + 2 features, RBF SVM": (81.31, 95.17, 97.88, 99.41, 99.63),
        "p features, linear SVM": (51.53, 59.74, 63.48, 66.63, 67.39),
        "smoothness, linear SVM": (79.19, 92.13, 95.72, 98.05, 99.58),
        "p + 2 features, linear SVM": (77.73, 89.08, 91.48, 93.63, 94.8),
    }
    tables = []
    for gap in (0.7, 1.0):  # the source does not say which it used
        setting, label = Setting(covariance_gap=gap), f"genes, b = {(1 - gap) / 2:.2g}"
        tables.append(_sweep(runner, setting, "n_features", (10, 20, 30, 50, 100), label, printed))
    return Report("\n\n".join(table.text for table in tables))


def _sweep(
    runner: Runner,
    base: Setting,
    field: str,
    values: Sequence[Any],
    label: str,
    printed: Printed | None = None,
) -> Report:
    settings = [replace(base, **{field: value}) for value in values]
    scores = runner.scores(partial(_trial, datasets.load("cns")), settings, 20)
    means = {method: by_value.mean(axis=1) for method, by_value in scores.items()}
    figure = plots.curves(values, means, label, "test accuracy (%)")
    return Report(score_table(label, values, scores, printed), figure)


def _trial(cns: datasets.Dataset, setting: Setting, seed: int) -> dict[str, float]:
    classes = datasets.simulized(cns.X, cns.y, setting.n_features)
    blended, n = classes.blend(setting.mean_gap, setting.covariance_gap), setting.n_training
    X, y = blended.sample(n // 2 + 250, setting.noise, seed)
    predicted = predictions(SmoothnessFeatures("pooled"), X[:n], y[:n], X[n:])
    predicted["discriminant, per class"] = (
        SmoothnessClassifier("class").fit(X[:n], y[:n]).predict(X[n:])
    )
    return accuracies(predicted, y[n:])
