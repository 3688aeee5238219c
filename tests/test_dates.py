"""When photos were taken, and the filters on that."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import date, datetime

import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from facesearch import Filter
from facesearch.indexing import analyse
from facesearch.media.dates import from_content, from_name

XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" '
    'photoshop:DateCreated="{}"/></rdf:RDF></x:xmpmeta>'
)


def exif(taken, tag=Base.DateTimeOriginal):
    tags = Image.Exif()
    tags[Base.DateTime] = "2024:01:01 00:00:00"  # when it was last saved, which says nothing
    tags.get_ifd(IFD.Exif)[tag] = taken
    return tags.tobytes()


def dates(gallery, folder):
    return {p.path.name: p.taken for p in gallery.people.photos(where=Filter(folders=[folder]))}


def plain(shade):
    return Image.new("RGB", (40, 30), (shade, 0, 0))


@pytest.mark.parametrize(
    ("name", "taken"),
    [
        ("IMG-20190704-WA0001.jpg", "2019-07-04"),
        ("IMG_20190704_183005.jpg", "2019-07-04T18:30:05"),
        ("PXL_20210101_093000123.MP.jpg", "2021-01-01T09:30:00"),
        ("20190704183005.jpg", "2019-07-04T18:30:05"),
        ("2019-07-04 18.30.05.jpg", "2019-07-04T18:30:05"),
        ("WhatsApp Image 2019-07-04 at 18.30.05.jpeg", "2019-07-04T18:30:05"),
        ("Screenshot 2019-07-04 at 06.30.05 PM.png", "2019-07-04"),
        ("DSC_2019.jpg", None),
        ("04-07-2019.jpg", None),
        ("IMG_20191345.jpg", None),
        ("20990101.jpg", None),
        ("102019070412345678_n.jpg", None),
        ("20190704-ab12-4c3d-8e9f-0123456789ab.jpg", None),
        ("ab20190704cdef0123456789abcdef01.jpg", None),
    ],
)
def test_a_name_gives_only_an_unmistakable_date(name, taken):
    assert from_name(name) == taken


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "avif", "heic", "jxl"])
def test_exif_is_read_in_each_format(tmp_path, suffix):
    import pillow_heif
    import pillow_jxl  # noqa: F401 (registers its writer)

    pillow_heif.register_heif_opener()
    plain(9).save(file := tmp_path / f"a.{suffix}", exif=exif("2018:03:02 10:11:12"))
    with file.open("rb") as stream:
        assert from_content(stream) == "2018-03-02T10:11:12"


def test_raw_files_have_dates(real):
    with (real / "formats" / "canon_eos_6d.dng").open("rb") as stream:
        assert from_content(stream) == "2019-06-06T07:29:51"


def test_the_surest_source_gives_the_date(gallery, folder):
    noon = {"title": "x", "photoTakenTime": {"timestamp": str(1_560_000_000)}}
    plain(0).save(folder / "IMG_20200101.jpg", exif=exif("2018:03:02 10:11:12"))
    plain(20).save(folder / "blank_20200101.jpg", exif=exif("0000:00:00 00:00:00"))
    plain(40).save(folder / "xmp.jpg", xmp=XMP.format("1975-06").encode())
    plain(60).save(folder / "corrected.jpg", exif=exif("2001:01:01 00:00:00"))
    (folder / "corrected.xmp").write_text(XMP.format("1999-12-31T23:00:00+02:00"))
    plain(80).save(folder / "takeout(1).jpg")
    (folder / "takeout.jpg.supplemental-metadata(1).json").write_text(json.dumps(noon))
    plain(100).save(folder / "takeout.jpg")
    os.utime(folder / "takeout.jpg", (1e9, 1e9))
    plain(120).save(folder / "copy.jpg")
    shutil.copy(folder / "copy.jpg", folder / "IMG-20190704-WA0001.jpg")
    gallery.index(folder)
    assert dates(gallery, folder) == {
        "xmp.jpg": "1975-06",
        "corrected.jpg": "1999-12-31T23:00:00",
        "IMG_20200101.jpg": "2018-03-02T10:11:12",
        "takeout(1).jpg": datetime.fromtimestamp(1_560_000_000).isoformat(),
        "copy.jpg": "2019-07-04",
        "IMG-20190704-WA0001.jpg": "2019-07-04",
        "blank_20200101.jpg": "2020-01-01",
        "takeout.jpg": None,
    }
    (folder / "takeout.jpg.json").write_text(json.dumps(noon))
    (folder / "corrected.xmp").write_text(XMP.format("1998"))
    gallery.index()
    assert dates(gallery, folder)["takeout.jpg"].startswith("2019-06")
    assert dates(gallery, folder)["corrected.jpg"] == "1998"


@pytest.mark.parametrize("first", ["original", "forwarded"])
def test_a_resaved_copy_takes_its_originals_date(gallery, folder, hopper, first):
    saves = {
        "original": lambda: hopper.save(folder / "a.jpg", exif=exif("2018:03:02 10:11:12")),
        "forwarded": lambda: hopper.reduce(2).save(folder / "IMG-20200101-WA0001.jpg", quality=70),
    }
    for save in (saves.pop(first), *saves.values()):
        save()
        gallery.index(folder)
    assert {*dates(gallery, folder).values()} == {"2018-03-02T10:11:12"}


def test_an_old_gallery_gains_dates_without_analysis(gallery, db, folder, hopper, monkeypatch):
    hopper.save(folder / "a.jpg", exif=exif("2018:03:02 10:11:12"))
    gallery.index(folder)
    with closing(sqlite3.connect(db / "gallery.sqlite")) as connection, connection:
        connection.execute("UPDATE photos SET taken = NULL, dated_by = 0, dating = 2")
    monkeypatch.setattr(analyse, "_analysed", None)
    gallery.index()
    assert dates(gallery, folder) == {"a.jpg": "2018-03-02T10:11:12"}


def test_a_period_is_inclusive_and_counts_the_undated(run, gallery, folder, hopper, asked):
    days = {"c": "2017:12:31", "b": "2018:01:01", "a": "2020:12:31", "d": "2021:01:01"}
    for number, (name, day) in enumerate(days.items()):
        hopper.rotate(4 * number).save(folder / f"{name}.jpg", exif=exif(f"{day} 23:59:59"))
    gallery.index(folder)
    gallery.people.name_from(asked, "Grace")
    with closing(sqlite3.connect(gallery.folder / "gallery.sqlite")) as connection, connection:
        connection.execute("UPDATE photos SET taken = NULL WHERE taken LIKE '2021%'")
    found = run("find", "Grace", "--from", "2018", "--to", "2020")
    assert found.out.split() == [str(folder / "b.jpg"), str(folder / "a.jpg")]
    assert "left out 1 photo with no date" in found.err
    assert [p.stem for p in gallery.find("Grace")] == ["c", "b", "a", "d"]
    (result,) = run.json("query", asked, "--from", "2020/12", "--to", "2020-12-31")
    assert [m["taken"] for m in result["matches"]] == ["2020-12-31T23:59:59"]
    assert result["undated"] == 1
    assert gallery.find(where=Filter(taken_to=date(2017, 12, 31))) == [folder / "c.jpg"]
    assert run("find", "Grace", "--from", "04/07/2019").refused("not a date")
    assert run("find", "Grace", "--from", "2020", "--to", "2019").refused("ends before")
    assert run("find", "Grace", "--in", folder / "nowhere").refused("holds nothing")
