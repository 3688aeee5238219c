"""The data sets' label files, as editors save them."""

import pytest

from facesearch import FaceSearchError, datasets

PAIRS = "10\t1\n" + "Ann\t1\t2\nAnn\t1\tBo\t12\n" * 10


@pytest.mark.parametrize(
    "text", [PAIRS, "\ufeff" + PAIRS.replace("\n", "\r\n"), f"\n{PAIRS}\n \n", PAIRS.strip()]
)
def test_pairs_are_read_however_they_were_saved(tmp_path, text):
    (tmp_path / "pairs.txt").write_bytes(text.encode())
    expected = [("Ann_0001", "Ann_0002", True), ("Ann_0001", "Bo_0012", False)] * 10
    assert datasets.read_lfw_pairs(tmp_path / "pairs.txt") == expected


@pytest.mark.parametrize("content", [b"a.jpg\n2\n1 2", b"one two three\n4\n", b"\xff\xfea\0"])
@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("pairs.txt", lambda folder: datasets.read_lfw_pairs(folder / "pairs.txt")),
        ("wider_face_val_bbx_gt.txt", lambda folder: datasets.read_wider(folder, "test")),
        ("FDDB-fold-01-ellipseList.txt", datasets.read_fddb),
        ("fairface_label_val.csv", datasets.read_fairface),
        ("identity_CelebA.txt", datasets.list_people),
    ],
)
def test_a_damaged_label_file_is_named(tmp_path, name, read, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FaceSearchError, match=name):
        read(tmp_path)


def test_celeba_is_read_as_its_authors_lay_it_out(tmp_path):
    photos = tmp_path / "Img" / "img_align_celeba"
    for folder in (photos, tmp_path / "Anno"):
        folder.mkdir(parents=True)
    (photos / "000001.jpg").touch()
    (tmp_path / "Anno" / "identity_CelebA.txt").write_text("000001.jpg 2880\n000002.jpg 2937\n")
    assert datasets.list_people(tmp_path) == [datasets.Portrait(photos / "000001.jpg", "2880")]
