"""Graphs that between them have every awkward feature."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.linalg import block_diag

from fnlab import graphs


def weighted(n_nodes, seed=0, density=0.4):
    random = np.random.default_rng(seed)
    upper = np.triu(random.uniform(0.2, 3, (n_nodes, n_nodes)), 1)
    upper *= random.random(upper.shape) < density
    return upper + upper.T


GRAPHS = {
    "weighted": weighted(14),
    "disconnected": block_diag(weighted(6, 1, 0.9), graphs.cycle(5), graphs.path(2)),
    "self-loops": weighted(9, 2) + np.diag(np.arange(9.0)),
    "isolated nodes": block_diag([[0]], graphs.star(4), [[0]], [[2]]),
    "one node": np.zeros((1, 1)),
    "no edges": np.zeros((4, 4)),
    "complete": 1 - np.eye(6),
    "uint8 with a degree over 255": graphs.star(300).astype(np.uint8),
    "np.matrix": sparse.csr_matrix(weighted(7)).todense(),
    "boolean": graphs.grid(3, 4).astype(bool),
    "float16": graphs.cycle(6).astype(np.float16),
    "sparse array": sparse.csr_array(weighted(20, 3, 0.15)),
    "sparse uint8 matrix": sparse.coo_matrix(graphs.grid(4, 4).astype(np.uint8)),
}


def dense(matrix):
    return (matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)).astype(float)


def without_loops(A):
    return dense(A) * (1 - np.eye(A.shape[0]))


@st.composite
def graph_and_signals(draw):
    n_nodes = draw(st.integers(1, 9))
    half = draw(arrays(float, (n_nodes, n_nodes), elements=st.sampled_from([0, 0, 1, 0.25, 7.5])))
    X = draw(arrays(float, (3, n_nodes), elements=st.floats(-100, 100, width=32)))
    return half + half.T, X
