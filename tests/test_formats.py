"""Ordinary files give the same person and the same box as a clean JPEG."""

import io
import os
import resource
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from facesearch.media import decode
from tests.helpers import overlap, spawn


def encoded(image, kind, **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def turned(image, orientation, kind="JPEG"):
    exif = Image.Exif()
    exif[0x112] = orientation
    ways = ("FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE")
    ways += ("ROTATE_90", "TRANSVERSE", "ROTATE_270")
    way = Image.Transpose[ways[orientation - 2]] if orientation > 1 else None
    stored = image if way is None else image.transpose(way)
    if kind == "HEIF":
        return heif(stored, exif=exif.tobytes())
    return encoded(stored, kind, exif=exif)


def heif(image, **options):
    quick = {"quality": 80, "enc_params": {"preset": "ultrafast"}}
    pillow_heif.encode(
        "RGB", image.size, image.tobytes(), buffer := io.BytesIO(), **quick, **options
    )
    return buffer.getvalue()


def raw(image, orientation=1):
    """A DNG with no preview: a Bayer mosaic in linear light."""
    import tifffile

    light = (np.asarray(image) / 255) ** 2.2 * 60000
    mosaic = light[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    tags = [
        (274, "H", 1, orientation),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Test"),
        (50728, "2I", 3, (1, 1) * 3),
    ]
    tifffile.imwrite(
        buffer := io.BytesIO(), mosaic.astype(np.uint16), photometric=32803, extratags=tags
    )
    return buffer.getvalue()


def versions(image):
    jpeg, deep = encoded(image, "JPEG", quality=92), np.asarray(image).astype(np.uint16) * 257
    see_through = image.convert("RGBA")
    see_through.paste((0, 0, 0, 0), (0, 0, 60, 600))
    bad_exif = b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12\x01\x03\0\xff\xff\xff\x7f\xff\xff"
    return {
        "clean.jpg": jpeg,
        **{f"exif{n}.jpg": turned(image, n) for n in range(1, 9)},
        **{
            f"exif6.{kind}": turned(image, 6, kind)
            for kind in ("PNG", "TIFF", "WEBP", "AVIF", "HEIF")
        },
        "exif0.jpg": turned(image, 0),
        "progressive.jpg": encoded(image, "JPEG", progressive=True),
        "cmyk.jpg": encoded(image.convert("CMYK"), "JPEG"),
        "stereo.mpo": encoded(image, "MPO", save_all=True, append_images=[image.rotate(180)]),
        "motion.jpg": jpeg + b"\0\0\0\x18ftypmp42" + bytes(50_000),
        "deep.png": imagecodecs.png_encode(deep),
        "deep.tif": imagecodecs.tiff_encode(deep),
        "deep-grey.png": encoded(Image.fromarray(deep[..., 1]), "PNG"),
        "deep-grey.tif": encoded(Image.fromarray(deep[..., 1]), "TIFF"),
        "twelve-bits.tif": encoded(Image.fromarray(deep[..., 1] >> 4), "TIFF"),
        "palette.png": encoded(image.quantize(), "PNG"),
        "palette.tif": encoded(image.quantize(), "TIFF"),
        "alpha.png": encoded(see_through, "PNG"),
        "alpha.tif": encoded(see_through, "TIFF", compression="tiff_lzw"),
        "grey.jpg": encoded(image.convert("L"), "JPEG"),
        **{f"plain.{kind}": encoded(image, kind) for kind in ("GIF", "BMP", "WEBP", "AVIF", "PPM")},
        "plain.jp2": encoded(image, "JPEG2000"),
        "plain.heic": heif(image),
        "plain.jxl": imagecodecs.jpegxl_encode(np.asarray(image), distance=1, effort=1),
        "deep.jxl": imagecodecs.jpegxl_encode(deep, distance=1, effort=1),
        "camera.dng": raw(image),
        "camera-turned.dng": raw(image.transpose(Image.Transpose.ROTATE_90), 6),
        "really-png.jpg": encoded(image, "PNG"),
        "really-jpeg.dat": jpeg + b"1",
        "no extension": jpeg + b"2",
        "UPPER.JPG": jpeg + b"3",
        "ends-early.jpg": jpeg[:-2000],
        "bad-exif.jpg": encoded(image, "JPEG", exif=bad_exif),
    }


def test_every_ordinary_file_gives_the_same_person_and_box(run, folder, hopper, asked):
    files = versions(hopper)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    report = run.index(folder)
    assert run.skipped() == {}
    assert report["faces"] == report["added"]
    boxes = {os.path.basename(match["path"]): match["box"] for match in run.matches(asked)}
    assert sorted(boxes) == sorted(files)
    assert [name for name, box in boxes.items() if overlap(box, boxes["clean.jpg"]) < 0.8] == []


FRAMINGS = {
    "fills the frame": lambda p: p.crop((180, 120, 350, 330)).resize((1700, 2100)),
    "cut by the edge": lambda p: p.crop((215, 0, 512, 600)),
    "tilted left": lambda p: p.rotate(45, Image.Resampling.BICUBIC),
    "tilted right": lambda p: p.rotate(-45, Image.Resampling.BICUBIC),
    "tiny crop": lambda p: p.crop((165, 110, 365, 340)).resize((42, 48)),
    "on its left side": lambda p: p.rotate(90, expand=True),
    "on its right side": lambda p: p.rotate(-90, expand=True),
    "upside down": lambda p: p.rotate(180),
}


def test_hard_framings_are_found_in_the_gallery_and_as_queries(run, two, hopper, asked):
    for name, change in FRAMINGS.items():
        change(hopper).save(two / f"{name}.jpg", quality=92)
    run.index(two)
    boxes = {os.path.basename(match["path"])[:-4]: match["box"] for match in run.matches(asked)}
    assert sorted(boxes) == sorted(["hopper", *FRAMINGS])
    x, y, width, height = boxes["hopper"]
    assert overlap(boxes["on its left side"], (y, 512 - x - width, height, width)) > 0.8
    assert overlap(boxes["on its right side"], (600 - y - height, x, height, width)) > 0.8
    for name in FRAMINGS:
        assert "hopper.jpg" in run.found(two / f"{name}.jpg"), name


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_small_faces_of_a_turned_scan_are_indexed(run, folder, hopper, collins, asked, turns):
    group = Image.new("RGB", (1024, 768), "grey")
    for n, picture in enumerate([collins, hopper, collins]):
        group.paste(picture.reduce(4 if picture is hopper else 3), (150 + 250 * n, 300))
    group.rotate(90 * turns, expand=True).save(folder / "scan.jpg", quality=92)
    run.index(folder)
    assert run.json("status")[0]["faces"] == 3 and run.found(asked) == ["scan.jpg"]


def test_a_200_megapixel_panorama(run, folder, hopper, asked):
    panorama = Image.new("L", (40_000, 5_000), 90)
    panorama.paste(hopper.convert("L").resize((1024, 1200)), (30_000, 2_000))
    panorama.save(folder / "panorama.jpg")
    run.index(folder)
    (match,) = run.matches(asked)
    assert overlap(match["box"], (30_360, 2_230, 330, 420)) > 0.6


def test_a_small_face_in_a_large_photo_is_aligned_from_more_pixels(run, folder, hopper, asked):
    large = Image.new("RGB", (4096, 3072), "grey")
    large.paste(hopper.reduce(2), (3000, 2000))
    large.save(folder / "large.jpg", quality=92)
    hopper.reduce(2).save(folder / "small.jpg", quality=92)
    run.index(folder)
    scores = [match["score"] for match in run.matches(asked)]
    assert len(scores) == 2 and min(scores) > 0.8 * max(scores)


def test_odd_names_are_kept_and_printed_as_text(run, folder, two, asked):
    names = [
        "é ü.jpg",
        "写真.jpg",
        "a, b [red]c.jpg",
        "-dash.jpg",
        "new\nline.jpg",
        "\x1b[31mred.jpg",
    ]
    names.append(os.fsdecode(b"latin-\xe9.jpg"))
    for name in names:
        (folder / name).write_bytes((two / "hopper.jpg").read_bytes())
        (folder / f"{name}.png").write_bytes(b"")
    run.index(folder)
    assert run.found(asked) == sorted([*names, "hopper.jpg"])
    assert run.found(folder / names[-1]) == run.found(asked)
    for text in (run("query", asked).out, run("status").out):
        assert "\x1b" not in text
        for shown in (
            "é ü.jpg",
            "写真.jpg",
            "[red]c.jpg",
            r"new\nline.jpg",
            r"\x1b[31m",
            r"latin-\xe9.jpg",
        ):
            assert shown in text


def png_claiming(width, height):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(bytes(9999)))
    )


@pytest.mark.skipif(os.name != "posix", reason="needs a memory cap")
def test_too_many_pixels_are_refused_under_a_memory_cap(run, two):
    (two / "large.png").write_bytes(png_claiming(25_000, 20_000))
    (two / "vast.png").write_bytes(png_claiming(900_000, 900_000))
    jpeg = bytearray((two / "hopper.jpg").read_bytes())
    at = jpeg.index(b"\xff\xc0") + 5
    jpeg[at : at + 4] = struct.pack(">HH", 60_000, 60_000)
    (two / "large.jpg").write_bytes(jpeg)
    with open(two / "heavy.tif", "wb") as sparse:
        sparse.write(b"II*\0")
        sparse.truncate(5 << 30)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1200 << 20,) * 2)

    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    assert spawn("index", two, "--json", preexec_fn=cap, env=one_thread).lines[0]["photos"] == 2
    skipped = run.skipped()
    assert sorted(skipped) == ["heavy.tif", "large.jpg", "large.png", "vast.png"]
    assert all("over the limit" in reason for reason in skipped.values())


@pytest.mark.parametrize("orientation", range(1, 9))
def test_both_jpeg_decoders_give_one_picture(hopper, monkeypatch, orientation):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    picture = hopper.crop((0, 0, 500 + orientation, 590)).convert(
        "L" if orientation == 4 else "RGB"
    )
    picture.save(file, "JPEG", exif=exif, progressive=orientation == 3, xmp=b"<x/>")
    zooms = [lambda *_, zoom=zoom: zoom for zoom in (3, 0.6, 0.4, 0.2, 0.01)]
    assert decode._decode_plain_jpeg(file, zooms[0], decode.WHOLE)
    quick = [decode.read_photo(file.getvalue(), zoom) for zoom in zooms]
    monkeypatch.setattr(decode, "is_plain", lambda header: False)
    for ours, zoom in zip(quick, zooms, strict=True):
        np.testing.assert_equal(vars(ours), vars(decode.read_photo(file.getvalue(), zoom)))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_part_of_a_jpeg_has_the_pixels_of_the_whole(hopper, orientation, options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    preview = encoded(hopper, "JPEG", quality=5)  # a frame header of the same size, met first
    data = encoded(hopper, "JPEG", exif=exif, comment=preview, **options)
    for zoom in (lambda *_, zoom=zoom: zoom for zoom in (1, 0.5)):
        whole = decode.read_photo(data, zoom).pixels
        part = decode.read_photo(data, zoom, (0.2, 0.3, 0.5, 0.7)).pixels
        height, width = whole.shape[:2]
        asked = np.s_[int(0.3 * height) : int(0.7 * height) + 1, width // 5 : width // 2 + 1]
        assert part.shape == whole.shape and np.array_equal(part[asked], whole[asked])
        assert (part == 0).mean() > (whole == 0).mean() + 0.1


def test_stray_bytes_in_a_jpeg_do_not_spoil_a_part(hopper):
    data = encoded(hopper, "JPEG").replace(b"\xff\xdb", b"\xff\xff\xff\xdb", 1)
    part = decode.read_photo(data, part=(0, 0, 1, 0.5)).pixels
    assert np.array_equal(part[:300], decode.read_photo(data).pixels[:300])
