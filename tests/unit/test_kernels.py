"""The kernels' own properties, the error curve, and the errata of the dissertation's Chapter 3."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize, sparse

import fnlab
from fnlab import graphs, kernels

A = graphs.grid(4, 5) + 0.5 * graphs.cycle(20)
L, NETWORK = fnlab.laplacian(A), fnlab.given_network(A)
CLEAN = np.random.RandomState(0).randn(20)
BLURRED = linalg.expm(-0.2 * L) @ CLEAN


def test_each_sharpening_kernel_rises_and_undoes_its_smoothing_twin():
    values = np.linspace(0, 1.9, 20)
    for smoothing, sharpening in [
        (kernels.regularized_laplacian(2), kernels.sobolev(1, a=2)),
        (kernels.diffusion(0.3), kernels.inverse_diffusion(0.3)),
        (kernels.random_walk(2, a=3), kernels.inverse_random_walk(2, a=3)),
        (kernels.cosine(), kernels.inverse_cosine()),
    ]:
        assert np.all(np.diff(sharpening(values)) > 0)
        assert_allclose(smoothing(values) * sharpening(values), 1)


def test_negative_powers_are_the_pseudo_inverse():
    assert_allclose(NETWORK.filter(np.eye(20), kernels.power(-1)), np.linalg.pinv(L), atol=1e-12)


def test_the_penalised_fit_is_not_the_reproducing_kernel():
    def cost(g):
        return np.mean((CLEAN - g) ** 2) + 0.1 * g @ (np.eye(20) + L) @ g

    best, penalty = optimize.minimize(cost, CLEAN, tol=1e-10).x, kernels.linear(1)
    assert_allclose(
        NETWORK.filter(CLEAN, kernels.penalized_fit(20 * 0.1, penalty)), best, atol=1e-5
    )
    assert cost(NETWORK.filter(CLEAN, kernels.pseudo_inverse(penalty))) > 1.5 * cost(best)


def test_convolution_depends_on_the_modes_signs():
    basis = fnlab.fourier_basis(A)
    assert_allclose(
        basis.gft(basis.convolve(CLEAN, BLURRED)), basis.gft(CLEAN) * basis.gft(BLURRED)
    )
    flipped = fnlab.FourierBasis(basis.eigenvalues, -basis.eigenvectors)
    assert_allclose(flipped.convolve(CLEAN, BLURRED), -basis.convolve(CLEAN, BLURRED))


def test_one_step_approximates_only_kernels_of_slope_minus_one():
    t, top = 1e-3, NETWORK.spectrum_range()[1]

    def gap(h):
        return np.linalg.norm(NETWORK.filter(np.eye(20), h) - (np.eye(20) - t * L), 2)

    assert t**2 < gap(kernels.diffusion(t)) <= top**2 * t**2 / 2 < gap(kernels.diffusion(2 * t))
    smoothed = NETWORK.filter(CLEAN, kernels.linear(-t))
    assert fnlab.total_variation(A, smoothed) < fnlab.total_variation(A, CLEAN)


@pytest.mark.parametrize("noise, sign", [(0.05, -1), (2.0, 1)])
def test_best_t_is_the_monte_carlo_minimum(noise, sign):
    X = BLURRED + noise * np.random.RandomState(1).randn(20_000, 20)

    def mean_error(t):
        return np.mean(np.sum((X - t * X @ L - CLEAN) ** 2, axis=1))

    t = fnlab.best_t(sparse.csr_array(A), CLEAN, BLURRED, noise)
    assert (
        t == pytest.approx(optimize.minimize_scalar(mean_error).x, rel=0.01) and np.sign(t) == sign
    )
    steps = [-0.5, 0, t, 0.4]
    total = np.sum(fnlab.bias_variance(A, CLEAN, BLURRED, noise, steps), axis=0)
    assert_allclose(total, list(map(mean_error, steps)), rtol=0.02)
    Lg = L @ BLURRED
    printed = ((BLURRED - CLEAN) @ Lg + L.trace()) / (Lg @ Lg + noise**2 * np.sum(L**2))
    assert mean_error(printed) > 1.1 * mean_error(t)


def test_the_best_step_for_one_draw_of_noise():
    noise = np.random.RandomState(2).randn(20)
    Lf = L @ (CLEAN + noise)
    best = optimize.minimize_scalar(lambda x: np.sum((noise + x * Lf) ** 2)).x
    assert best == pytest.approx(-Lf @ noise / (Lf @ Lf))
    assert fnlab.best_t(A, CLEAN, CLEAN + noise, 0) == pytest.approx(-best)
    least = noise @ noise - (Lf @ noise) ** 2 / (Lf @ Lf)  # Lemma 3.4.2
    assert np.sum((noise + best * Lf) ** 2) == pytest.approx(least)
    assert fnlab.best_t(A, CLEAN, CLEAN + 1, 0) == pytest.approx(0)  # noise, and yet no gain


def test_when_t_makes_no_difference_it_is_zero():
    assert fnlab.best_t(A * 0.1, CLEAN, np.full(20, 0.1), 0) == 0
    assert fnlab.best_t(0 * A, CLEAN, BLURRED, 1) == 0


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: kernels.power(np.inf), "s must be"),
        (lambda: kernels.sobolev(1, a=-1), "a must be"),
        (lambda: kernels.diffusion(1)([-1, 2]), "negative eigenvalue"),
        (lambda: fnlab.best_t(A, CLEAN, [BLURRED], 1), "in pairs"),
        (lambda: fnlab.bias_variance(A, CLEAN, BLURRED, -1, 0), "noise must be"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
