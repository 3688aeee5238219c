"""A copy is removable only if it was made from the keeper, and holds nothing that that lacks."""

import io
import os
import shutil
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo
from skimage import data

from benchmarks import edits
from facesearch.duplicates import holding
from tests.test_copies import dated, report, save
from tests.test_formats import turned


def removable(run, *arguments):
    groups = report(run, *arguments).values()
    return sorted(name for copies in groups for name, kind in copies.items() if kind.endswith("*"))


@pytest.fixture
def original(folder):
    return save(Image.fromarray(data.coffee()), folder / "original.jpg")


@pytest.mark.parametrize("suffix", edits.CONVERSIONS)
@pytest.mark.parametrize("older", ["original.jpg", "converted"])
def test_a_conversion_and_its_upscale_cost_nothing(run, folder, original, suffix, older):
    converted = edits.convert(original, folder / f"converted{suffix}", 80)
    save(converted.resize((750, 500)), folder / "enlarged.jpg", quality=75)
    os.utime(next(folder.glob(f"{older}*")), (1e9, 1e9))
    (copies,) = report(run, folder).values()
    assert len(copies) == 2 and removable(run) == []


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("quality", [60, 85, 97, None])
def test_an_original_never_goes_for_its_upscale(run, folder, collins, suffix, quality):
    small = save(collins, folder / f"original{suffix}")
    for how in (Image.Resampling.NEAREST, Image.Resampling.BILINEAR, Image.Resampling.LANCZOS):
        side, name = (1024, 560, 700)[how], f"{how}.{'jpg' if quality else 'png'}"
        save(small.resize((side, side), how), folder / name, quality=quality)
    assert f"original{suffix}" not in removable(run, folder)


def test_smaller_and_rougher_copies_go_whatever_made_them(run, folder, original):
    for how in Image.Resampling:
        if how not in (Image.Resampling.NEAREST, Image.Resampling.BOX):
            save(original.resize((300 + 30 * how, 200 + 20 * how), how), folder / f"{how}.jpg")
    save(original.resize((270, 180)), folder / "small.png")
    save(original, folder / "rough.jpg", quality=60)
    assert len(removable(run, folder)) == len(list(folder.iterdir())) - 1


def test_a_copy_goes_whether_or_not_it_applied_the_orientation(run, folder, collins):
    (folder / "original.jpg").write_bytes(turned(collins.crop((0, 0, 500, 436)), 6))
    stored = Image.open(folder / "original.jpg")
    stored.reduce(2).save(folder / "tagged.jpg", exif=stored.getexif())
    stored.rotate(-90, expand=True).resize((375, 327)).save(folder / "upright.jpg")
    assert removable(run, folder) == ["tagged.jpg", "upright.jpg"]


def test_a_scan_that_was_turned_upright_stays(run, folder, collins):
    save(
        save(collins.rotate(90), folder / "scan.jpg").rotate(-90),
        folder / "upright.jpg",
        quality=60,
    )
    assert removable(run, folder) == [] and "it is turned" in run("dedupe").out


def test_a_small_retouch_stays_at_half_size(run, folder, original):
    spot = (168, 140, 171, 143)
    original.paste(original.crop(spot).point(lambda level: level - 50), spot)
    save(original.reduce(2), folder / "retouched.jpg")
    assert removable(run, folder) == []


@pytest.mark.parametrize("seed", range(3))
def test_frames_of_a_time_lapse_are_different_photos(run, folder, seed):
    frames = edits.time_lapse(Image.fromarray(data.coffee()), 5, np.random.default_rng(seed))
    for number, frame in enumerate(frames):
        save(frame, folder / f"{number}.jpg", quality=(80, 80, 80, 92, 70)[number])
    assert removable(run, folder) == []
    groups = [{keeper, *copies} for keeper, copies in report(run).items()]
    assert not any({"0.jpg", "1.jpg"} <= group for group in groups)


def test_a_copy_of_a_doubtful_copy_goes(run, folder, original):
    grey = save(original.convert("L"), folder / "grey.jpg")
    save(grey.reduce(2), folder / "small grey.jpg")
    assert report(run, folder) == {
        "original.jpg": {"grey.jpg": "edited"},
        "grey.jpg": {"small grey.jpg": "resaved*"},
    }


def segment(marker, payload):
    return bytes([0xFF, marker]) + (len(payload) + 2).to_bytes(2) + payload


def exif_segment(directory, tag, value):
    exif = Image.Exif()
    (exif.get_ifd(directory) if directory else exif)[tag] = value
    return segment(0xE1, exif.tobytes())


def xmp(text):
    return (
        b'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        b'<r:Description xmlns:a="urn:a" a:b="%s"/></r:RDF>' % text
    )


def chunk(name, payload):
    return len(payload).to_bytes(4) + name + payload + zlib.crc32(name + payload).to_bytes(4)


# Each gives a file with a piece of text somewhere in it.
JPEG_HIDING_PLACES = [
    lambda file, text: file + text,
    *(
        lambda file, text, make=make: file[:2] + make(text) + file[2:]
        for make in (
            lambda text: segment(0xFE, text),
            lambda text: segment(0xFE, b"Created with GIMP " + text),
            lambda text: segment(0xEB, text),
            lambda text: segment(0xE0, b"JFXX\0" + text),
            lambda text: segment(0xED, b"Photoshop 3.0\0" + text),
            lambda text: segment(0xE2, b"ICC_PROFILE\0\1\1" + text),
            lambda text: segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + xmp(text)),
            lambda text: segment(0xE1, b"http://ns.adobe.com/xmp/extension/\0" + text),
            lambda text: exif_segment(0, 0x10D, text.decode()),
            lambda text: exif_segment(0, 0xFEDC, text.decode()),
            lambda text: exif_segment(0x8769, 0xA434, text.decode()),
            lambda text: exif_segment(0x8769, 0x927C, text),
            lambda text: exif_segment(0x8825, 0x12, text.decode()),
        )
    ),
]
PNG_HIDING_PLACES = [
    lambda file, text: file + text,
    lambda file, text: file[:33] + chunk(b"tEXt", b"Comment\0" + text) + file[33:],
    lambda file, text: file[:33] + chunk(b"prVt", text) + file[33:],
    lambda file, text: file[:-12] + chunk(b"tEXt", b"Title\0" + text) + file[-12:],
]


def encoded(picture, kind, **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_whatever_else_a_copy_holds_keeps_it(run, folder, original):
    small, place = original.reduce(2), Image.Exif()
    for kind, places in (("JPEG", JPEG_HIDING_PLACES), ("PNG", PNG_HIDING_PLACES)):
        for number, hide in enumerate(places):
            content = hide(encoded(small, kind), b"%d %s" % (number, kind.encode()))
            (folder / f"{number}.{kind}").write_bytes(content)
    place.get_ifd(0x8825).update({1: "N", 2: (51.0, 30.0, 0.0)})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for name, options in {
        "date.jpg": {"exif": dated("1999:07:23 04:31:00")},
        "place.jpg": {"exif": place},
        "profile.png": {"icc_profile": profile},
        "gain map.mpo": {"save_all": True, "append_images": [small.convert("L")]},
        "pages.tif": {"save_all": True, "append_images": [small.rotate(90)]},
        "layers.tif": {"tiffinfo": {37724: b"layers"}},
    }.items():
        small.save(folder / name, **options)
    groups = run.json("dedupe", folder)
    copies = [copy for group in groups for copy in group["copies"]]
    assert len(copies) == len(list(folder.iterdir())) - 1
    assert not any(copy["removable"] for copy in copies)
    assert "a place that the keeper lacks" in run("dedupe").out


def test_what_only_describes_the_encoding_is_safe_to_lose(run, folder, original):
    exif, text = Image.Exif(), PngInfo()
    exif.update({0x131: "An editor", 0x11A: 72, 0x11B: 72, 0x112: 1})
    text.add_text("Software", "An editor")
    original.reduce(2).save(folder / "a.jpg", exif=exif, comment="Created with GIMP", dpi=(96, 96))
    original.resize((original.width // 4, original.height // 4)).save(
        folder / "b.png", pnginfo=text, dpi=(96, 96)
    )
    assert removable(run, folder) == ["a.jpg", "b.png"]


def test_of_equal_pixels_the_file_that_holds_more_is_kept(run, folder, original):
    plain = (folder / "original.jpg").read_bytes()
    (folder / "tagged.jpg").write_bytes(JPEG_HIDING_PLACES[1](plain, b"Gran, 1952"))
    assert report(run, folder) == {"tagged.jpg": {"original.jpg": "resaved*"}}


@pytest.mark.parametrize("seed", range(6))
def test_no_apply_and_emptying_loses_a_tag_or_payload(gallery, folder, seed):
    """Copies of copies arrive in rounds. A tag is sometimes one that another file has too."""
    rng, texts = np.random.default_rng(seed), set()
    versions = [save(Image.fromarray(data.chelsea()), folder / "original.jpg", quality=92)]
    sidecars = {".xmp": xmp, ".json": b'{"title": "", "description": "%s"}'.__mod__, ".mov": bytes}
    erased = 0
    for round_ in range(2):
        for number in range(7):
            (home := folder / str(rng.integers(3))).mkdir(exist_ok=True)
            source, kind = (
                versions[rng.integers(len(versions))],
                rng.choice(["JPEG", "JPEG", "PNG"]),
            )
            size = np.multiply(source.size, rng.choice([1, 0.8, 0.6])).round().astype(int).tolist()
            content = encoded(source.resize(size), kind, quality=int(rng.integers(50, 92)))
            versions.append(Image.open(io.BytesIO(content)))
            text, path = b"payload-%d." % rng.integers(8), home / f"{round_}{number}.{kind}"
            if (chance := rng.random()) < 0.4:
                places = JPEG_HIDING_PLACES if kind == "JPEG" else PNG_HIDING_PLACES
                content = places[rng.integers(len(places))](content, text)
            elif chance < 0.7:
                suffix = rng.choice(list(sidecars))
                path.with_suffix(suffix).write_bytes(sidecars[suffix](text))
            texts |= {text} if chance < 0.7 else set()
            path.write_bytes(content)
        shutil.copytree(home, folder / f"backup {round_}")
        gallery.duplicates.apply(gallery.duplicates.find(folder))
        if round_ or seed % 2:
            erased += len(gallery.duplicates.empty().files)
    left = [
        f.read_bytes() for f in folder.rglob("*.*") if f.is_file() and holding.NAME not in f.parts
    ]
    assert erased and (folder / "original.jpg").exists()
    assert all(any(text in content for content in left) for text in texts)
