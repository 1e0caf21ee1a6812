"""Searching a data folder."""

import os

from memaccept.harness import data_folder
from memaccept.harness.data_folder import search


def test_a_text_is_found_across_two_chunks_and_in_utf_16(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/large").write_bytes(bytes(data_folder._CHUNK - 3) + b"the secret")
    (tmp_path / "wide").write_bytes("the secret".encode("utf-16"))
    found = search(tmp_path, {"kept": ["the secret"], "gone": ["another"]})
    assert found.files == {"kept": ["deep/large", "wide"], "gone": []}


def test_no_link_is_followed_and_no_pipe_is_opened(tmp_path):
    data, elsewhere = tmp_path / "data", tmp_path / "elsewhere"
    data.mkdir(), elsewhere.mkdir()
    (elsewhere / "file").write_text("the secret")
    (data / "to-a-file").symlink_to(elsewhere / "file")
    (data / "to-a-folder").symlink_to(elsewhere)
    os.mkfifo(data / "pipe")
    assert search(data, {"text": ["the secret"]}) == data_folder.Search({"text": []}, [])
