"""Finding and downloading files. The only server is one on loopback that these tests start."""

import hashlib
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fnlab import datasets
from fnlab.cli import main
from fnlab.datasets import DataUnavailableError, files

CONTENT = b"a few bytes that stand for a data file"


def data_file(port):
    url = f"http://127.0.0.1:{port}/genes.mat"
    return files.DataFile(url, hashlib.sha256(CONTENT).hexdigest(), "a test")


@pytest.fixture
def folders(tmp_path, monkeypatch):
    for name in ("served", "own", "cache/data"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setenv("FNLAB_DATA", str(tmp_path / "own"))
    monkeypatch.setenv("FNLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path


@pytest.fixture
def file(folders, monkeypatch):
    """A file on a loopback server. While downloads are allowed, it is the whole catalogue."""
    (folders / "served/genes.mat").write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=folders / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        served = data_file(server.server_port)
        monkeypatch.setattr(datasets, "files_by_name", lambda: {"toy": (served,)})
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("FNLAB_OFFLINE", "0")
        yield served
        server.shutdown()


def test_a_download_goes_to_the_cache_and_is_not_repeated(file, folders):
    assert file.fetch() == folders / "cache/data/genes.mat"
    (folders / "served/genes.mat").unlink()
    assert file.fetch().read_bytes() == CONTENT
    assert not list((folders / "own").iterdir())


def test_the_users_folder_comes_first_in_any_letter_case(file, folders):
    file.fetch()
    (folders / "own/Genes.MAT").write_bytes(CONTENT)
    assert file.fetch() == folders / "own/Genes.MAT"


def test_offline_says_which_file_to_put_where(file, folders, monkeypatch):
    monkeypatch.setenv("FNLAB_OFFLINE", "1")
    with pytest.raises(DataUnavailableError) as error:
        file.fetch()
    assert file.url in str(error.value) and str(folders / "own") in str(error.value)


def test_a_damaged_download_in_the_cache_is_fetched_again(file, folders):
    (folders / "cache/data/genes.mat").write_bytes(CONTENT[:5])
    assert file.fetch().read_bytes() == CONTENT


def test_a_wrong_file_of_the_users_is_reported_and_left(file, folders):
    (folders / "own/genes.mat").write_bytes(b"mine")
    with pytest.raises(ValueError, match="own.genes.mat is damaged"):
        file.fetch()
    assert (folders / "own/genes.mat").read_bytes() == b"mine"
    assert "damaged  genes.mat" in datasets.status()


def test_a_wrong_download_is_not_kept(file, folders):
    (folders / "served/genes.mat").write_bytes(b"<html>Log in to this hotel's network</html>")
    with pytest.raises(DataUnavailableError, match="checksum"):
        file.fetch()
    assert not list((folders / "cache/data").iterdir())


def test_a_silent_server_times_out(file, monkeypatch):
    monkeypatch.setattr(files, "TIMEOUT_SECONDS", 0.1)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(DataUnavailableError, match="Timeout"),
    ):
        data_file(silent.getsockname()[1]).fetch()


def test_the_data_command_fetches_and_reports(file, folders, capsys):
    (folders / "served/genes.mat").unlink()
    assert main(["data"]) == 1
    printed = capsys.readouterr()
    assert "missing  genes.mat" in printed.out and "download failed" in printed.err
    (folders / "served/genes.mat").write_bytes(CONTENT)
    assert main(["data"]) == 0
    assert "present  genes.mat" in capsys.readouterr().out
