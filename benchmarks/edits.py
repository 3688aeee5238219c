"""Seeded edits that make copies of a photo, and one that makes a different photo."""

from collections.abc import Callable, Iterator
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps, ImageStat

from facesearch.media.decode import read_photo

Picture = Image.Image


def resize(picture: Picture, rng: Generator) -> Picture:
    zoom, how = rng.uniform(0.25, 0.9), Image.Resampling(int(rng.integers(1, 4)))
    return picture.resize((round(picture.width * zoom), round(picture.height * zoom)), how)


def crop(picture: Picture, rng: Generator) -> Picture:
    area = rng.uniform(0.5, 0.9)
    across = area ** rng.uniform(0.25, 0.75)
    size = np.array(picture.size) * (across, area / across)
    corner = rng.random(2) * (picture.size - size)
    return picture.crop((*corner, *(corner + size)))


def tone(picture: Picture, rng: Generator) -> Picture:
    enhancer = ImageEnhance.Brightness if rng.random() < 0.5 else ImageEnhance.Contrast
    return enhancer(picture).enhance(1 + rng.choice((-1, 1)) * rng.uniform(0.1, 0.35))


def caption(picture: Picture, rng: Generator) -> Picture:
    picture, size = picture.copy(), round(picture.height * rng.uniform(0.05, 0.09))
    place = picture.width * rng.uniform(0.03, 0.2), picture.height * rng.choice((0.04, 0.5, 0.86))
    colour, outline = str(rng.choice(("white", "yellow", "red", "black"))), int(rng.integers(2))
    text = f"Summer {rng.integers(1950, 2030)}, all of us"
    ImageDraw.Draw(picture).text(
        place, text, colour, font_size=size, stroke_width=outline * size // 14, stroke_fill="black"
    )
    return picture


def frame(picture: Picture, rng: Generator) -> Picture:
    width = round(min(picture.size) * rng.uniform(0.03, 0.12))
    return ImageOps.expand(picture, width, str(rng.choice(("white", "black", "tan"))))


def screenshot(picture: Picture, rng: Generator) -> Picture:
    top = round(picture.height * rng.uniform(0.2, 0.4))
    screen = Image.new("RGB", (picture.width + 60, picture.height + 2 * top), "#202124")
    screen.paste("#e8eaed", (0, 0, screen.width, 40))
    ImageDraw.Draw(screen).text((10, 10), "9:41", "black", font_size=18)
    screen.paste(picture, (30, top))
    return screen


EDITS: dict[str, Callable[[Picture, Generator], Picture]] = {
    "resize": resize,
    "quality": lambda picture, _: picture,  # these two act as it is saved
    "format": lambda picture, _: picture,
    "turn": lambda picture, rng: picture.rotate(rng.choice((90, 270)), expand=True),
    "mirror": lambda picture, _: ImageOps.mirror(picture),
    "crop": crop,
    "tilt": lambda picture, rng: picture.rotate(
        rng.choice((-1, 1)) * rng.uniform(1, 10), Image.Resampling.BICUBIC
    ),
    "tone": tone,
    "grey": lambda picture, _: picture.convert("L").convert("RGB"),
    "caption": caption,
    "frame": frame,
}
RESAVES = {"resize", "quality", "format", "turn"}


def save_copy(picture: Picture, stem: Path, rng: Generator) -> tuple[Path, list[str]]:
    """One edit, or one time in twelve, two. Returns the file and the edits' names."""
    names = rng.choice(list(EDITS), 2 if rng.random() < 1 / 12 else 1, replace=False).tolist()
    for name in names:
        picture = EDITS[name](picture, rng)
    path = stem.with_suffix(rng.choice((".png", ".webp")) if "format" in names else ".jpg")
    quality = int(rng.integers(30, 91)) if "quality" in names else 90
    picture.save(path, quality=quality, compress_level=1, method=0)
    return path, names


CONVERSIONS = (".heic", ".avif", ".webp", ".jxl", ".png")


def convert(picture: Picture, path: Path, quality: int) -> Picture:
    """Save in the format of the path's suffix, at the encoder's quickest. Gives what it holds."""
    if path.suffix == ".jxl":
        path.write_bytes(imagecodecs.jpegxl_encode(np.asarray(picture), level=quality, effort=2))
    elif path.suffix == ".heic":
        pillow_heif.from_pillow(picture).save(
            path, quality=quality, enc_params={"preset": "ultrafast"}
        )
    else:
        picture.save(path, quality=quality, compress_level=1, method=0, speed=10)
    return Image.fromarray(read_photo(path).pixels)


def enlarge(picture: Picture, rng: Generator) -> Picture:
    zoom, how = rng.uniform(1.05, 2), Image.Resampling(int(rng.integers(1, 4)))
    return picture.resize((round(picture.width * zoom), round(picture.height * zoom)), how)


def time_lapse(picture: Picture, frames: int, rng: Generator) -> Iterator[Picture]:
    """A still scene with its own sensor noise in each frame, and a shadow that creeps across."""
    scene, noise = np.asarray(picture, np.float32), rng.uniform(1, 4)
    y, x = np.ogrid[: picture.height, : picture.width]
    left, top = rng.uniform(0.2, 0.6, 2) * picture.size
    for number in range(frames):
        shadow = 1 - 0.5 * np.exp(-((x - left - number) ** 2 + (y - top) ** 2) / 1250)
        exposed = scene * shadow[..., None] + noise * rng.standard_normal(scene.shape, np.float32)
        yield Image.fromarray(exposed.clip(0, 255).astype(np.uint8))


def next_frame(picture: Picture, rng: Generator) -> Picture:
    """As in a burst: a part with some detail, 5% to 20% of the shorter side across, has moved."""
    side = round(min(picture.size) * rng.uniform(0.05, 0.2))
    dx, dy = (rng.choice((-1, 1), 2) * rng.uniform(0.1, 0.3, 2) * side).round().astype(int).tolist()

    def part(x: int, y: int) -> Picture:
        return picture.crop((x, y, x + side, y + side))

    mask = Image.new("L", (side, side))
    ImageDraw.Draw(mask).ellipse((side / 8, side / 8, side * 7 / 8, side * 7 / 8), 255)
    corners = (rng.uniform(0.1, 0.7, (8, 2)) * picture.size).astype(int).tolist()
    x, y = max(corners, key=lambda corner: ImageStat.Stat(part(*corner).convert("L"), mask).var)
    moved = picture.copy()
    moved.paste(part(x + dx, y + dy), (x, y), mask.filter(ImageFilter.BoxBlur(side / 16)))
    return moved
