import pytest

from fnlab.grading.lms.submitter import matches_name, split_name


@pytest.mark.parametrize(
    "name, expected",
    [
        ("van Dask, Ana María", ("Ana María", "van Dask")),
        ("Ana María Quill", ("Ana María", "Quill")),
        ("Mara\u00a0Quill", ("Mara", "Quill")),
        ("Quill", ("", "Quill")),
    ],
)
def test_split_name_in_either_order(name, expected):
    assert split_name(name) == expected


@pytest.mark.parametrize("text", ["4101", "MQuill", "mara_quill", "Quill, Mara", "quillmara_4101"])
def test_matches_name_accepts_id_handle_or_full_name(text):
    assert matches_name(text, "4101", "Mara", "Quill", ["mquill"])


@pytest.mark.parametrize("text", ["410", "Mara", "Quill", "m_quill", "quillmara_4102"])
def test_matches_name_rejects_partial_match(text):
    assert not matches_name(text, "4101", "Mara", "Quill", ["mquill"])


@pytest.mark.parametrize("text", ["", "-"])
def test_matches_name_ignores_empty_fields(text):
    assert not matches_name(text, "", "", "", [""])
