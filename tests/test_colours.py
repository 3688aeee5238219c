"""HDR and wide-gamut photos, HEIC's two decoders, and the rarer formats."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms

from facesearch.media.decode import read_photo
from facesearch.media.heif_boxes import main_item
from facesearch.media.preview import preview
from tests.helpers import in_hdr


def looks_like(file, wanted, gallery):
    shown = np.asarray(Image.open(io.BytesIO(preview(file, 1000)[0])), int)
    (face,), (twin,) = gallery.faces(file), gallery.faces(wanted)
    assert np.abs(shown - np.asarray(wanted)).mean() < 5
    assert face.signature @ twin.signature > 0.94
    return True


@pytest.mark.parametrize("transfer", [16, 18])
def test_an_hdr_photo_is_its_srgb_twin(gallery, tmp_path, collins, transfer):
    signal = (65535 * in_hdr(collins, transfer)).astype("<u2")
    pillow_heif.from_bytes("RGB;16", collins.size, signal.tobytes()).save(
        file := tmp_path / "a.hif",
        quality=85,
        color_primaries=9,
        transfer_characteristics=transfer,
        matrix_coefficients=9,
    )
    assert looks_like(file, collins, gallery)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp"])
def test_a_profile_is_applied(gallery, tmp_path, collins, suffix):
    """The profile is sRGB's with red and green swapped, and so are the pixels."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"temp").replace(b"gXYZ", b"rXYZ").replace(b"temp", b"gXYZ")
    swapped = Image.fromarray(np.asarray(collins)[..., [1, 0, 2]])
    swapped.save(file := tmp_path / f"a.{suffix}", icc_profile=profile)
    assert looks_like(file, collins, gallery)
    collins.save(file, icc_profile=b"damaged")
    assert len(gallery.faces(file)) == 1


@pytest.mark.parametrize("orientation", range(1, 9))
def test_heic_tiles_give_libheifs_pixels(tmp_path, collins, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    heif = pillow_heif.from_pillow(collins.crop((0, 0, 320, 192)))
    heif.save(file := tmp_path / "a.heic", exif=exif.tobytes(), enc_params={"preset": "ultrafast"})
    picture, theirs = read_photo(file), np.asarray(pillow_heif.open_heif(file), int)
    assert picture.again
    assert np.abs(picture.pixels - theirs).mean() < 1.5


def test_a_phones_grid_gives_libheifs_pixels_at_any_size(real):
    file = real / "formats" / "IMG_2682.heic"
    theirs = Image.fromarray(np.asarray(pillow_heif.open_heif(file)))
    small = read_photo(file, lambda *_: 0.24)
    assert np.abs(small.pixels - np.asarray(theirs.reduce(4), int)).mean() < 2
    assert np.abs(read_photo(small.again).pixels - np.asarray(theirs, int)).mean() < 2


def test_damaged_boxes_raise_only_the_stated_errors(real):
    data, rng = (real / "formats" / "IMG_2682.heic").read_bytes(), np.random.default_rng(0)
    refused = 0
    for place in rng.integers(3000, size=300):
        try:
            main_item(data[:place] + rng.bytes(2) + data[place + 2 :])
        except ValueError, LookupError:
            refused += 1
    assert 0 < refused < 300


def test_rarer_formats_are_read_or_reported(run, folder, hopper, asked):
    pixels = np.asarray(hopper)
    header = b"8BPS" + struct.pack(">H6xHIIHH", 1, 3, *pixels.shape[:2], 8, 3) + bytes(14)
    (folder / "a.psd").write_bytes(header + pixels.transpose(2, 0, 1).tobytes())
    hopper.save(folder / "b.j2c", "JPEG2000", no_jp2=True)
    hopper.save(folder / "c.tga")
    run.index(folder)
    assert run.found(asked) == ["a.psd", "b.j2c"]
    assert [*run.skipped()] == ["c.tga"]
