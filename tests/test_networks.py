"""Torch on a GPU, and int8 ONNX on a CPU, give the same faces.

With no GPU the torch code runs on the CPU. `pytest -k cuda` runs the cases that need one.
"""

import io

import numpy as np
import pillow_heif
import pytest
import torch
from PIL import ExifTags, Image, ImageOps

from benchmarks.films import write_video
from facesearch import Gallery, PhotoError
from facesearch.defaults import WEAK
from facesearch.errors import ModelError
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.vision import cuda_jpeg
from facesearch.vision.align import TEMPLATE
from facesearch.vision.analyser import Analyser
from facesearch.vision.batching import aligned_crops, cells_above
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.cuda import CudaEngine
from facesearch.vision.finder import Finder
from facesearch.vision.footage import people_in
from tests.helpers import overlap, side_by_side
from tests.test_video import scene
from tests.test_xmp import SIDECAR

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")


def decode_as_torchcodec_does(files, device):
    try:
        images = [ImageOps.exif_transpose(Image.open(io.BytesIO(f))).convert("RGB") for f in files]
    except OSError as error:
        raise RuntimeError from error
    return [torch.tensor(np.asarray(image), device=device).permute(2, 0, 1) for image in images]


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def gpu(request, monkeypatch):
    if not cuda_jpeg.decoder():  # its wheels need a CUDA build of torch
        monkeypatch.setattr(cuda_jpeg, "decoder", lambda: decode_as_torchcodec_does)
    return CudaEngine(DEFAULT_MODEL, request.param)


@pytest.fixture
def mixed(folder, hopper, collins):
    """Photos of several sizes and kinds, and two that are none."""
    side_by_side(hopper, collins, hopper.rotate(25).reduce(2)).save(folder / "three.jpg")
    hopper.resize((2048, 2400)).save(folder / "large.jpg")
    hopper.rotate(90, expand=True).save(folder / "sideways.jpg")
    hopper.convert("CMYK").save(folder / "cmyk.jpg")
    hopper.convert("L").save(folder / "grey.jpg", progressive=True)
    collins.save(folder / "collins.png")
    Image.new("RGB", (300, 5)).save(folder / "nobody.jpg")
    (folder / "short.jpg").write_bytes((folder / "three.jpg").read_bytes()[:-2000])
    (folder / "damaged.jpg").write_bytes(b"\xff\xd8\xff\xe0" + bytes(99))
    return [*sorted(folder.iterdir()), folder / "absent.jpg"]


def analysed(engine, paths):
    return Analyser.on(engine, Model.load(DEFAULT_MODEL)).photos(paths)


def test_a_batch_gives_the_faces_that_a_cpu_finds(gpu, mixed):
    pairs = list(zip(analysed(gpu, mixed), analysed(CpuEngine(DEFAULT_MODEL), mixed), strict=True))
    assert sum(len(getattr(photo, "faces", ())) for photo, _ in pairs) == 11
    for ours, theirs in pairs:
        if isinstance(theirs, PhotoError):
            assert ours.reason == theirs.reason
            continue
        assert (ours.width, ours.height) == (theirs.width, theirs.height)
        thumbnails = (np.frombuffer(p.fingerprint[4:404], np.uint8) for p in (ours, theirs))
        assert np.abs(np.subtract(*thumbnails, dtype=int)).mean() < 2
        for a, b in zip(ours.faces, theirs.faces, strict=True):
            assert overlap(a.box, b.box) > 0.85 and a.signature @ b.signature > 0.96


def test_a_photo_gives_the_same_faces_alone_as_among_others(mixed, folder, hopper):
    """Names in one photo's metadata lower the bar for its own faces alone."""
    hopper.reduce(3).save(folder / "named.jpg", xmp=SIDECAR.encode())
    for n in range(20):
        hopper.reduce(3).rotate(3 * n).save(folder / f"{n}.jpg")
    paths = [folder / "named.jpg", *(folder / f"{n}.jpg" for n in range(20)), *mixed]
    finder = Finder(CpuEngine(DEFAULT_MODEL), 0.6)
    for path, among in zip(paths, finder.find_all(paths), strict=True):
        (alone,) = finder.find_all([path])
        if isinstance(alone, PhotoError):
            assert among.reason == alone.reason
        else:
            assert among.faces.rows() == pytest.approx(alone.faces.rows(), rel=1e-6)


def test_a_cpu_holds_many_small_photos_but_one_large_one(hopper):
    small, large = np.asarray(hopper.reduce(4)), np.asarray(hopper.resize((1024, 1200)))
    read = CpuEngine(DEFAULT_MODEL).read([small] * 5 + [large] * 3, lambda *_: 1)
    assert [picture.width for picture in read] == [128] * 5 + [1024]


def test_signatures_of_the_same_faces_agree(gpu, mixed):
    on_cpu, on_gpu = (
        Analyser.on(e, Model.load(DEFAULT_MODEL)) for e in (CpuEngine(DEFAULT_MODEL), gpu)
    )
    crops = on_cpu.finder.find(mixed[-2]).crops
    assert (
        np.vecdot(on_cpu.embedder.signatures(crops), on_gpu.embedder.signatures(crops)).min() > 0.99
    )


def test_alignment_agrees_at_every_scale(gpu, hopper):
    pixels = np.asarray(hopper.reduce(2).resize(hopper.size))
    turned = TEMPLATE @ [[0.9, 0.3], [-0.3, 0.9]]
    faces = np.stack([TEMPLATE * 4 + 50, TEMPLATE / 2 + 200, turned * 2 + 150, turned - 20])
    ours = aligned_crops(gpu, [gpu._upload(pixels)] * 2, [faces[:0], faces])
    theirs = aligned_crops(CpuEngine(DEFAULT_MODEL), [pixels], [faces])[0]
    assert len(ours[0]) == 0
    assert np.abs(ours[1].astype(int) - theirs).mean((1, 2, 3)).max() < 3


def test_jpegs_are_decoded_upright(gpu, folder, hopper):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        hopper.reduce(4).save(folder / f"{orientation}.jpg", exif=exif, subsampling=0)
    paths = sorted(folder.iterdir())
    decoded = cuda_jpeg.decode_jpegs(paths, gpu._device).values()
    for ours, theirs in zip(
        decoded, CpuEngine(DEFAULT_MODEL).read(paths, lambda *_: 1), strict=True
    ):
        assert (ours.width, ours.orientation) == (theirs.width, theirs.orientation)
        assert np.abs(ours.pixels.cpu().numpy().astype(int) - theirs.pixels).mean() < 2


def test_a_batch_that_does_not_fit_is_halved(gpu, two):
    paths, most = sorted(two.iterdir()) * 3, 6
    whole = analysed(gpu, paths)

    def refuse_large(module, inputs):
        if len(inputs[0]) > most:
            raise torch.OutOfMemoryError

    for network in (gpu._detector, gpu._extractor):
        network.register_forward_pre_hook(refuse_large)
    most = 4
    for ours, theirs in zip(analysed(gpu, paths), whole, strict=True):
        assert ours.faces[0].signature @ theirs.faces[0].signature > 0.995
    most = 0
    with pytest.raises(ModelError, match="out of memory"):
        analysed(gpu, paths)


def test_every_format_gives_the_faces_that_a_cpu_finds(gpu, real, folder, hopper, monkeypatch):
    monkeypatch.delattr(torch.Tensor, "__array__")  # A GPU's tensors cannot pass for arrays.
    pillow_heif.from_pillow(hopper.resize((2048, 2400))).save(folder / "large.heic", quality=50)
    paths = [folder / "large.heic", *sorted((real / "formats").iterdir())]
    paths += sorted((real / "regions").glob("*.jpg")) + sorted((real / "groups").glob("*.jpg"))[:2]
    for ours, theirs in zip(
        analysed(gpu, paths), analysed(CpuEngine(DEFAULT_MODEL), paths), strict=True
    ):
        assert (ours.width, ours.height) == (theirs.width, theirs.height)
        for face in (face for face in theirs.faces if face.quality > WEAK):
            assert max(face.signature @ other.signature for other in ours.faces) > 0.9


def test_a_video_gives_the_people_that_a_cpu_finds(gpu, tmp_path, hopper, collins, monkeypatch):
    monkeypatch.delattr(torch.Tensor, "__array__")
    film = write_video(tmp_path / "film.mp4", [scene(hopper)] * 30 + [scene(collins)] * 30)
    ours, theirs = (
        people_in(Analyser.on(engine, Model.load(DEFAULT_MODEL)), str(film))
        for engine in (gpu, CpuEngine(DEFAULT_MODEL))
    )
    assert len(ours) == 2
    assert all(a.signature @ b.signature > 0.95 for a, b in zip(ours, theirs, strict=True))


def test_batches_come_in_few_shapes(gpu, hopper):
    """A GPU plans each shape anew."""
    shapes = set()
    for network in (gpu._detector, gpu._extractor):
        network.register_forward_pre_hook(lambda _, inputs: shapes.add(inputs[0].shape))
    for count in range(5, 9):
        pictures = [gpu._upload(np.asarray(hopper.resize((30 * count, 240))))] * count
        cells_above(gpu, pictures, 0.5)
        assert len(gpu.features(np.zeros((count, 96, 96, 3), np.uint8))) == count
    assert len(shapes) == 2


@needs_gpu
def test_a_gallery_indexed_with_cuda_serves_a_cpu(db, two, asked):
    Gallery(db, device="cuda").index(two)
    assert [m.path.name for m in Gallery(db, device="cpu").query(asked)[0].matches] == [
        "hopper.jpg"
    ]


def test_the_shipped_model_is_small_and_holds_no_code():
    files = [file for file in DEFAULT_MODEL.iterdir() if file.name != "LICENSE"]
    assert sum(file.stat().st_size for file in files) < 20e6
    assert {file.suffix for file in files} == {".json", ".onnx", ".safetensors"}
