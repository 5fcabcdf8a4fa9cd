import networkx as nx
import numpy as np
import pygsp
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse import csgraph

from fnlab import graphs, laplacian, total_variation
from tests.unit.sample_graphs import GRAPHS, dense, graph_and_signals, weighted, without_loops

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")  # PyGSP's
each_graph = pytest.mark.parametrize("A", GRAPHS.values(), ids=GRAPHS)


@each_graph
def test_combinatorial_laplacian_agrees_with_three_libraries(A):
    L = dense(laplacian(A))
    assert_allclose(L, csgraph.laplacian(dense(A)), atol=1e-12)
    assert_allclose(L, dense(nx.laplacian_matrix(nx.from_numpy_array(dense(A)))), atol=1e-12)
    assert_allclose(L, dense(pygsp.graphs.Graph(dense(A)).L), atol=1e-12)
    assert sparse.issparse(laplacian(A)) == sparse.issparse(A)


@each_graph
def test_normalised_laplacians(A):
    symmetric, walk = dense(laplacian(A, "symmetric")), dense(laplacian(A, "random_walk"))
    assert_allclose(symmetric, csgraph.laplacian(dense(A), normed=True), atol=1e-12)
    by_networkx = nx.normalized_laplacian_matrix(nx.from_numpy_array(without_loops(A)))
    assert_allclose(symmetric, dense(by_networkx), atol=1e-12)
    degrees = without_loops(A).sum(axis=1)
    assert_allclose(degrees[:, None] * walk, csgraph.laplacian(dense(A)), atol=1e-12)
    assert not walk[degrees == 0].any()


def test_signed_laplacian_penalises_agreement_across_a_negative_edge():
    A = np.array([[9, 2, -3], [2, 0, 0], [-3, 0, 0]])
    assert_array_equal(laplacian(A, "signed"), [[5, -2, 3], [-2, 2, 0], [3, 0, 3]])
    assert total_variation(A, [1, 2, 4], "signed") == 2 * (1 - 2) ** 2 + 3 * (1 + 4) ** 2


@given(graph_and_signals())
def test_total_variation_is_the_sum_over_edges(case):
    A, X = case
    by_edges = [np.sum(A * np.subtract.outer(x, x) ** 2) / 2 for x in X]
    assert_allclose(total_variation(A, X), by_edges, atol=1e-7)
    assert total_variation(A, X[0]) == pytest.approx(by_edges[0], abs=1e-7)


def test_total_variation_survives_an_offset_and_unsigned_signals():
    assert total_variation(graphs.path(3), 1e12 + np.array([0, 1, 3])) == 5
    assert total_variation(graphs.path(2), np.array([200, 0], dtype=np.uint8)) == 40_000


def test_a_huge_sparse_graph_stays_sparse():
    A = sparse.diags_array([1.0, 1.0], offsets=[1, -1], shape=(300_000, 300_000))
    assert total_variation(A, np.arange(300_000)) == pytest.approx(299_999)


def test_the_input_is_left_alone():
    A = sparse.csr_array(GRAPHS["self-loops"])
    laplacian(A)
    assert_array_equal(A.toarray(), GRAPHS["self-loops"])


def test_rounding_error_does_not_make_a_graph_directed():
    A = weighted(6, density=1)
    A[0, 1] += 1e-15
    L = laplacian(A)
    assert_array_equal(L, L.T)


def test_small_graphs_agree_with_networkx():
    for ours, theirs in [
        (graphs.path(5), nx.path_graph(5)),
        (graphs.cycle(5), nx.cycle_graph(5)),
        (graphs.star(4), nx.star_graph(4)),
        (graphs.grid(3, 4), nx.grid_2d_graph(3, 4)),
    ]:
        assert_array_equal(ours, nx.to_numpy_array(theirs))


def test_rewiring_keeps_degrees_and_little_else():
    A = weighted(80, density=0.08) > 0
    rewired = graphs.rewire(A, seed=1).toarray()
    assert_array_equal(rewired.sum(axis=1), A.sum(axis=1))
    assert_array_equal(rewired, rewired.T)
    assert set(rewired.flat) == {0, 1} and not rewired.diagonal().any()
    assert (rewired * A).sum() < 0.25 * A.sum()
    assert_array_equal(rewired, graphs.rewire(A, seed=1).toarray())
    assert graphs.rewire(np.zeros((3, 3))).nnz == 0
