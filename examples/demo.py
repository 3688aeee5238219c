"""Makes a small gallery from public-domain portraits, indexes it, and searches it.

The portraits are NASA's of Eileen Collins, which scikit-image ships, and the US Navy's of Grace
Hopper, which Matplotlib ships. Needs the `demo` extra.
"""

import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from matplotlib.cbook import get_sample_data
from PIL import Image, ImageOps
from skimage import data


def make_photos(folder: Path) -> None:
    """Writes `gallery/` and `photo.jpg`, which shows Hopper."""
    collins = Image.fromarray(data.astronaut())
    hopper = Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)).convert("RGB")
    both = Image.new("RGB", (1024, 512))
    both.paste(collins)
    both.paste(hopper, (512, 0))
    (folder / "gallery").mkdir()
    for name, picture in {
        "gallery/collins.jpg": collins,
        "gallery/collins-small.jpg": collins.reduce(2),
        "gallery/hopper.jpg": hopper,
        "gallery/hopper-tilted.png": hopper.rotate(20, Image.Resampling.BICUBIC),
        "gallery/both.jpg": both,
        "gallery/coffee.jpg": Image.fromarray(data.coffee()),
        "photo.jpg": ImageOps.mirror(hopper.crop((90, 20, 430, 420))).convert("L"),
    }.items():
        picture.save(folder / name, quality=92)


def main() -> int:
    command = Path(sysconfig.get_path("scripts"), "facesearch")
    with tempfile.TemporaryDirectory(prefix="demo-") as scratch:
        make_photos(Path(scratch))
        for arguments in (["index", "gallery"], ["query", "photo.jpg"]):
            print(f"$ facesearch {shlex.join(arguments)}", flush=True)
            if status := subprocess.call([command, *arguments, "--db", "db"], cwd=scratch):
                return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
