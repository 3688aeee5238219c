"""Pictures for people to look at."""

from facesearch.vision.analyser import encode_jpeg
from facesearch.vision.decode import Picture, Source, read_photo
from facesearch.vision.detect import resize


def preview(source: Source, side: int) -> tuple[bytes, Picture]:
    """A JPEG of at most `side` pixels each way, with no metadata, and the picture it shows."""
    picture = read_photo(source, lambda width, height: side / max(width, height))
    zoom = min(1.0, side / max(picture.pixels.shape))
    size = (max(round(length * zoom), 1) for length in picture.pixels.shape[1::-1])
    return encode_jpeg(resize(picture.pixels, *size), 82), picture
