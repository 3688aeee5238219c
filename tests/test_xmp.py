"""Names in XMP face regions, in and out."""

import json
import os
import re
import shutil
import subprocess

import pytest
from PIL import Image

from facesearch.media.xmp.regions import mwg_regions
from facesearch.media.xmp.sidecars import read_sidecar
from tests.helpers import overlap, side_by_side, tree
from tests.test_formats import turned

needs_exiftool = pytest.mark.skipif(
    not shutil.which("exiftool"), reason="ExifTool is not installed"
)
SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description r:about="" xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/"
 xmlns:a="http://ns.adobe.com/xmp/sType/Area#" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmp:Rating="4">
<m:Regions r:parseType="Resource"><m:RegionList><r:Bag><r:li r:parseType="Resource">
<m:Name>Zoë</m:Name><m:Type>Face</m:Type><m:Area a:x="0.26" a:y="0.37" a:w="0.15" a:h="0.3"/>
</r:li></r:Bag></m:RegionList></m:Regions></r:Description></r:RDF></x:xmpmeta>"""
MICROSOFT = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:MP="http://ns.microsoft.com/photo/1.2/"
 xmlns:MPRI="http://ns.microsoft.com/photo/1.2/t/RegionInfo#"
 xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#"><rdf:Description rdf:about="">
<MP:RegionInfo rdf:parseType="Resource"><MPRI:Regions><rdf:Bag>
<rdf:li MPReg:PersonDisplayName="Zo&#235;" MPReg:Rectangle="0.18, 0.22, 0.15, 0.3"/>
</rdf:Bag></MPRI:Regions></MP:RegionInfo></rdf:Description></rdf:RDF>"""


def names(run):
    return sorted(person["name"] for person in run.json("people", "list") if person["name"])


def exiftool(path):
    done = subprocess.run(
        ["exiftool", "-json", "-struct", "-XMP:all", "-Warning", path],
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout)[0]


def test_embedded_regions_name_the_right_faces_on_a_turned_photo_too(run, real):
    run.index(real / "regions")
    assert names(run) == ["America", "Marie Curie", "Pierre Curie"]
    (marie,), (pierre,) = (
        run.json("people", "show", f"{who} Curie") for who in ("Marie", "Pierre")
    )
    assert [face["confirmed"] for face in marie["faces"] + pierre["faces"]] == [True] * 4
    assert max(f["box"][0] for f in marie["faces"]) < min(f["box"][0] for f in pierre["faces"])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("both.xmp", "utf-8"), ("both.jpg.xmp", "utf-8-sig"), ("both.XMP", "utf-16")],
)
def test_a_sidecar_is_read_and_never_overrides_the_user(
    run, folder, hopper, collins, name, encoding
):
    (folder / name).write_text(SIDECAR, encoding)
    run.index(folder)
    side_by_side(hopper, collins).save(folder / "both.jpg")
    run.index()
    assert run.json("people", "show", "zoë")[0]["faces"][0]["box"][0] < 512
    (folder / name).write_text(SIDECAR.replace("Zoë", "Grace"), encoding)
    run.index()
    assert names(run) == ["Grace"]
    run.json("people", "name", "Grace", "Admiral")
    (face,) = run.json("people", "show", "Admiral")[0]["faces"]
    assert run("people", "confirm", "Admiral", face["id"]).status == 0
    (folder / name).write_text(SIDECAR, encoding)
    run.index()
    assert names(run) == ["Admiral"]


@pytest.mark.parametrize("content", ["<a", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "<a/>"])
def test_a_damaged_sidecar_is_reported_and_never_overwritten(run, two, asked, content):
    (two / "hopper.jpg.xmp").write_text(content)
    run.index(two)
    assert "damaged XMP" in run.skipped()["hopper.jpg.xmp"]
    run.json("people", "name", asked, "Grace")
    assert "hopper.jpg.xmp" in run("people", "export", "--format", "xmp").err
    assert (two / "hopper.jpg.xmp").read_text() == content


@pytest.mark.parametrize("orientation", [1, 2, 6, 7])
def test_exported_names_come_back_in_a_new_gallery(
    run, folder, hopper, collins, asked, tmp_path, orientation
):
    (folder / "both.jpg").write_bytes(turned(side_by_side(hopper, collins), orientation))
    run.index(folder)
    run.json("people", "name", asked, name := 'Grâce <&"> H')
    photos = tree(folder)
    assert run.json("people", "export", "--format", "xmp") == [{"sidecars": 1, "skipped": []}]
    assert photos.items() < tree(folder).items()
    run.index(folder, "--db", tmp_path / "new")
    assert [
        line["person"] for line in run.json("query", folder / "both.jpg", "--db", tmp_path / "new")
    ] == [name, None]
    if shutil.which("exiftool"):
        info, stored = (
            exiftool(folder / "both.jpg.xmp")["RegionInfo"],
            Image.open(folder / "both.jpg"),
        )
        (region,) = info["RegionList"]
        assert (region["Name"], info["AppliedToDimensions"]["W"]) == (name, stored.width)
        x, y, w, h = (region["Area"][key] * stored.size[n % 2] for n, key in enumerate("XYWH"))
        stored.convert("RGB").save(plain := tmp_path / "stored.bmp")
        boxes = [line["box"] for line in run.json("query", plain) if line["person"] == name]
        assert overlap(boxes[0], (x - w / 2, y - h / 2, w, h)) > 0.7


@needs_exiftool
def test_export_keeps_what_a_sidecar_holds_and_follows_renames(run, folder, hopper, collins):
    side_by_side(hopper, collins).save(folder / "both.jpg")
    (sidecar := folder / "both.xmp").write_text(SIDECAR)
    run.index(folder)
    run.json("people", "name", folder / "both.jpg", "Eileen", "--face", 2)
    run.json("people", "export", "--format", "xmp")
    run.json("people", "name", "Eileen", "Colonel")
    run.json("people", "name", "Zoë", "Grace")
    assert "as Zoë, which was kept" in run("people", "export", "--format", "xmp").err
    written = exiftool(sidecar)
    assert [region["Name"] for region in written["RegionInfo"]["RegionList"]] == ["Zoë", "Colonel"]
    assert written["Rating"] == 4 and "Warning" not in written
    run.index()
    assert names(run) == ["Colonel", "Grace"]


@needs_exiftool
def test_export_keeps_every_tag_of_a_real_sidecar(run, two, asked, real):
    shutil.copyfile(real / "regions" / "XMP5.xmp", sidecar := two / "hopper.jpg.xmp")
    before = exiftool(sidecar)
    run.index(two)
    run.json("people", "name", asked, "Grace")
    run.json("people", "export", "--format", "xmp")
    after = exiftool(sidecar)
    assert after["RegionInfo"]["RegionList"].pop()["Name"] == "Grace"
    for names_list in ("Subject", "PersonInImage"):
        assert after.pop(names_list) == ["Grace"]
    (unplaced,) = run.json("status")[0]["unplaced"]  # its own region is eight photos wide
    assert "outside the photo" in unplaced["reason"]
    assert after["RegionInfo"].pop("AppliedToDimensions") == {"W": 512, "H": 600, "Unit": "pixel"}
    assert after == before


def export(run, *arguments):
    return run("people", "export", "--format", "xmp", *arguments)


@pytest.fixture
def exported(run, two, asked):
    """The sidecar in which Hopper is named Grace."""
    run.index(two)
    run.json("people", "name", asked, "Grace")
    export(run)
    return two / "hopper.jpg.xmp"


def test_a_name_that_another_program_corrected_is_kept(run, exported):
    exported.write_bytes(corrected := exported.read_bytes().replace(b'"Grace"', b'"Amazing"'))
    run.index()
    assert "as Amazing, which was kept" in export(run).err
    assert exported.read_bytes() == corrected


def test_a_photo_changed_since_indexing_keeps_its_regions(run, exported, two):
    before = exported.read_bytes()
    with open(two / "hopper.jpg", "ab") as photo:
        photo.write(b"tagged")
    assert "its photo has changed" in export(run).err
    assert exported.read_bytes() == before


def test_a_second_gallery_leaves_the_first_ones_regions(run, two, asked, tmp_path):
    run.index(two, "--db", tmp_path / "second")
    run.index(two)
    run.json("people", "name", asked, "Grace")
    export(run)
    before = tree(two)
    export(run, "--db", tmp_path / "second")
    export(run)
    assert tree(two) == before


def test_an_unsigned_region_of_ours_is_signed_while_it_agrees(run, exported):
    exported.write_text(re.sub(r"facesearch \(.*?\)", "facesearch", exported.read_text()))
    export(run)
    run.json("people", "name", "Grace", "Admiral")
    assert export(run).err == ""
    assert re.findall('Name="(.*?)"', exported.read_text()) == ["Admiral"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "iso-8859-1"])
@pytest.mark.parametrize("empty_list", [False, True])
def test_export_only_inserts_bytes(run, folder, hopper, collins, encoding, empty_list):
    side_by_side(hopper, collins).save(folder / "both.jpg")
    text = SIDECAR.replace('xmp:Rating="4"', "xmp:Label='one&#xA;two&#x9;> é'").replace(
        "\n", "\r\n"
    )
    text = text.replace("<r:Bag>", "<!-- <r:Bag> --><r:Bag>")
    if empty_list:
        text = re.sub("(?s)<r:Bag><r:li.*</r:Bag>", "<r:Bag />", text)
    declared = encoding.removesuffix("-sig").removesuffix("-be")
    text = f'<?xml version="1.0" encoding="{declared}"?>{text}'
    (sidecar := folder / "both.xmp").write_bytes(text.encode(encoding))
    run.index(folder)
    run.json("people", "name", folder / "both.jpg", "Эйлин", "--face", 2)
    assert export(run).err == ""
    # What is inserted has the usual prefixes, and this sidecar's own are others.
    after = re.sub(r"<(rdf|mwg-rs):.*?(?=</[rm]:)", "", sidecar.read_bytes().decode(encoding))
    assert after == text.replace("<r:Bag />", "<r:Bag ></r:Bag>")
    assert "Эйлин" in [region.name for region in mwg_regions(read_sidecar(sidecar))]


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="this system has no extended attributes")
def test_export_keeps_a_sidecars_owner_mode_and_attributes(run, exported):
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(exported, *owner)
    exported.chmod(0o640)
    os.setxattr(exported, "user.xdg.tags", b"family")
    run.json("people", "name", "Grace", "Admiral")
    export(run)
    status = exported.stat()
    assert b"Admiral" in exported.read_bytes()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o640)
    assert os.getxattr(exported, "user.xdg.tags") == b"family"


def test_microsofts_regions_are_neither_hidden_nor_overruled(
    run, folder, hopper, collins, tmp_path
):
    side_by_side(hopper, collins).save(folder / "both.jpg")
    (folder / "both.xmp").write_text(MICROSOFT)
    run.index(folder)
    run.json("people", "name", folder / "both.jpg", "Eileen", "--face", 2)
    run.json("people", "name", "Zoë", "Grace")
    assert "as Zoë, which was kept" in export(run).err
    run.index(folder, "--db", tmp_path / "new")
    found = run.json("query", folder / "both.jpg", "--db", tmp_path / "new")
    assert [line["person"] for line in found] == ["Zoë", "Eileen"]
