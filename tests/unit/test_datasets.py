import hashlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import io, sparse

import fnlab
from fnlab import datasets
from fnlab.cli import main
from fnlab.datasets import ovarian
from fnlab.evaluation import balanced_accuracy


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FNLAB_DATA", str(tmp_path))
    return tmp_path


def test_load_never_substitutes(own_folder, capsys):
    with pytest.raises(datasets.DataUnavailableError, match="geneNetwork_rawPCNCI.mat"):
        datasets.load("ovarian")
    assert main(["reproduce", "lab"]) == 1
    assert capsys.readouterr().out == ""


def test_a_stand_in_announces_itself_and_real_data_do_not(either_data, capsys):
    data = datasets.load_or_simulate("ovarian")
    announced = "SIMULATED DATA" in capsys.readouterr().out
    assert data.simulated == announced == (either_data == "stand-in")


def test_the_stand_in_has_the_cohorts_shape_and_character():
    data = datasets.simulate("ovarian")
    assert_array_equal(data.X, datasets.simulate("ovarian").X)
    assert data.X.shape == (240, 2458) and np.bincount(data.y).tolist() == [0, 44, 196]
    assert data.adjacency.dtype == np.uint8 and data.adjacency.trace() > 1000
    basis = fnlab.fourier_basis(data.adjacency)
    assert np.sum(basis.eigenvalues == 0) > 1 and basis.eigenspaces.max() < 2200
    C = basis.gft(data.X)
    assert fnlab.distinguishing_power(C, data.y).argmax() > 2450
    raw, filtered = (balanced_accuracy(data.y, fnlab.band_loocv(C, data.y, p, 3)) for p in (0, 80))
    assert 0.5 < raw < filtered - 0.05


TOY = np.array([[1, 0, 0], [1, 1, 0]], dtype=np.uint8)
TOY_ARRAY = ovarian.LabArray(TOY.shape, hashlib.sha256(TOY.tobytes()).hexdigest())


@pytest.mark.parametrize(
    "variables",
    [
        {"renamed": TOY},
        {"X": TOY.astype(float)},
        {"X": TOY.astype(bool)},
        {"X": TOY.T},
        {"X": sparse.csc_array(TOY.astype(float))},
        {"a_note": "saved for class", "decoy": 1 - TOY, "X": TOY, "k": np.array(3.0)},
    ],
)
def test_a_copy_is_known_by_its_content(variables, tmp_path):
    io.savemat(tmp_path / "copy.mat", variables)
    assert_array_equal(TOY_ARRAY.read(tmp_path / "copy.mat"), TOY)


@pytest.mark.parametrize("other", [1 - TOY, TOY + 0.5, TOY + 256.0, TOY[:1], TOY.reshape(3, 2)])
def test_other_content_is_not_a_copy(other, tmp_path):
    io.savemat(tmp_path / "other.mat", {"X": other})
    assert not TOY_ARRAY.is_in(tmp_path / "other.mat")


def test_a_file_that_is_not_matlab_is_an_error_and_no_reason_to_simulate(own_folder):
    (own_folder / "geneNetwork_rawPCNCI.mat").write_text("<html>404</html>")
    with pytest.raises(ValueError, match="damaged"):
        datasets.load_or_simulate("ovarian")


def test_a_copy_in_matlabs_hdf5_format_is_told_how_to_be_saved(own_folder):
    header = b"MATLAB 7.3 MAT-file, Platform: PCWIN64".ljust(124) + b"\x00\x02IM"
    (own_folder / "geneNetwork_rawPCNCI.mat").write_bytes(header.ljust(512) + b"\x89HDF")
    with pytest.raises(ValueError, match=r"v7.3 format.*save\('geneNetwork_rawPCNCI.mat', '-v7'"):
        datasets.load_or_simulate("ovarian")


def test_a_users_own_three_files_load(cohort, own_folder):
    io.savemat(own_folder / "geneNetwork_rawPCNCI.mat", {"A": sparse.csc_array(cohort.adjacency)})
    io.savemat(own_folder / "signal_mutation.mat", {"signal_mutation": cohort.X})
    io.savemat(own_folder / "histology_subtype.mat", {"histology_subtype": cohort.y})
    with pytest.warns(UserWarning, match="numbered instead of named.*somatic_data_UCEC.mat"):
        own = datasets.load("ovarian")
    for field in ("X", "y", "adjacency"):
        assert_array_equal(getattr(own, field), getattr(cohort, field))
    assert own.feature_names[1185] == "node 1185" and not own.simulated
