"""The work on pixels, done in torch on a GPU, on many photos at once.

It also runs on torch's CPU device, in single precision, which is how it is tested with no GPU.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.errors import ModelError, PhotoError
from facesearch.media.decode import Source, try_to_read
from facesearch.media.picture import Picture, Zoom
from facesearch.media.plain_jpeg import WHOLE, Part
from facesearch.model.folder import read_manifest
from facesearch.model.modules import load_module
from facesearch.text import first_line
from facesearch.vision.align import shrink_step, view
from facesearch.vision.cuda_jpeg import decode_jpegs
from facesearch.vision.engine import Image

# cuDNN plans each new shape of batch: the detector's in 15 ms, and the extractor's in 600 ms.
# Spare pixels cost a GPU far less, so batches are padded to a few shapes.
_FACES_AT_ONCE = {"cuda": 256, "cpu": 4}
_SMALL_STEP, _LARGE_STEP = 128, 256  # of the detector's sides


class CudaEngine:
    """An Engine. Results are fetched only once a whole stage is queued, so the GPU seldom waits."""

    pixels_at_once = 1 << 24

    def __init__(self, folder: Path, device: str) -> None:
        self._folder, self._manifest = folder, read_manifest(folder)
        self._device = torch.device(device)
        self._float = torch.float16 if self._device.type == "cuda" else torch.float32

    @cached_property
    def _detector(self) -> nn.Module:
        return self._place(load_module(self._folder, "detector"))

    @cached_property
    def _extractor(self) -> nn.Module:
        return self._place(load_module(self._folder, "extractor"))

    def _place(self, module: nn.Module) -> nn.Module:
        module = module.requires_grad_(False).to(self._device, self._float)
        return module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _upload(self, array: Pixels | Floats) -> Tensor:
        tensor = torch.from_numpy(np.require(array, requirements=("C", "W")))
        if self._device.type == "cuda":
            tensor = tensor.pin_memory()  # or the copy would wait for all that is queued
        return tensor.to(self._device, non_blocking=True)

    def in_batches[Item, Answer](
        self, work: Callable[[Sequence[Item]], list[Answer]], photos: Sequence[Item]
    ) -> Iterator[Answer]:
        """A batch that does not fit is halved."""
        with _explained():
            try:
                answers = work(photos)
            except torch.OutOfMemoryError:
                if len(photos) == 1:
                    raise
            else:
                yield from answers
                return
        yield from self.in_batches(work, photos[: len(photos) // 2])
        yield from self.in_batches(work, photos[len(photos) // 2 :])

    def read(
        self, sources: Sequence[Source], zoom: Zoom, part: Part = WHOLE
    ) -> list[Picture | PhotoError]:
        """What the GPU cannot decode, the CPU does."""
        decoded, pictures = decode_jpegs(sources, self._device), []
        for number, source in enumerate(sources):
            picture = decoded.get(number) or try_to_read(source, zoom, part)
            if number not in decoded and isinstance(picture, Picture):
                uploaded: Image = self._upload(picture.pixels)
                picture = replace(picture, pixels=uploaded)
            pictures.append(picture)
        return pictures

    def resize(self, image: Image, width: int, height: int) -> Image:
        planes = image.permute(2, 0, 1)[None].to(self._float)
        halvings = min(image.shape[1] // width, image.shape[0] // height).bit_length() - 1
        if halvings > 0:
            planes = functional.avg_pool2d(planes, 2**halvings)
        planes = functional.interpolate(planes, (height, width), mode="bilinear")
        return planes[0].permute(1, 2, 0).round().byte()

    def turn(self, image: Image, turns: int) -> Image:
        return image.rot90(turns)

    def padded(self, side: int) -> int:
        return side + -side % (_SMALL_STEP if side <= _LARGE_STEP else _LARGE_STEP)

    def detect(self, images: Sequence[Image], height: int, width: int) -> Tensor:
        slots = 1 << (len(images) - 1).bit_length()
        batch = torch.zeros((slots, height, width, 3), dtype=torch.uint8, device=self._device)
        for slot, image in zip(batch, images, strict=False):
            slot[: image.shape[0], : image.shape[1]] = image
        return self._detector(batch)[: len(images)]

    def above(self, outputs: Tensor, least: float) -> tuple[Ints, Ints, Floats]:
        hits = (outputs[..., 0] > least).nonzero()
        slots, cells = hits.cpu().numpy().T
        return slots, cells, outputs[hits[:, 0], hits[:, 1]].float().cpu().numpy()

    def fetch(self, images: Sequence[Image]) -> Pixels:
        return torch.stack([*images]).cpu().numpy() if images else np.zeros(0, np.uint8)

    def warp(self, image: Image, matrices: Sequence[Floats], side: int) -> list[Image]:
        steps = np.clip([shrink_step(matrix) for matrix in matrices], 1, min(image.shape[:2]))
        crops: dict[int, Image] = {}
        for step in np.unique(steps).tolist():
            chosen = np.flatnonzero(steps == step).tolist()
            warped = self._warp(image, [matrices[n] for n in chosen], step, side)
            crops |= zip(chosen, warped, strict=True)
        return [crops[number] for number in range(len(matrices))]

    def _warp(self, image: Tensor, matrices: list[Floats], step: int, side: int) -> Tensor:
        """As `align.warp` does, shrink by area first."""
        # Half precision could not tell a large photo's pixels apart by their places.
        planes = functional.avg_pool2d(image.permute(2, 0, 1)[None].float(), step)
        # Torch's grids run from −1 to 1 between the outer edges of the pixels.
        size = step * np.array([[planes.shape[3]], [planes.shape[2]]])
        affine = np.stack([cv2.invertAffineTransform(matrix) for matrix in matrices])
        affine = ((2 * affine + (1 - size) * (0, 0, 1)) / size).astype(np.float32)
        grid = _places(side, self._device) @ self._upload(affine).mT
        crops = functional.grid_sample(planes, grid.view(1, -1, side, 2), align_corners=False)
        return crops[0].permute(1, 2, 0).round().byte().reshape(-1, side, side, 3)

    def features(self, crops: Pixels) -> Floats:
        at_once, parts = _FACES_AT_ONCE[self._device.type], []
        with _explained():
            for start in range(0, len(crops), at_once):
                faces = self._upload(crops[start : start + at_once])
                faces = functional.pad(faces, (0, 0, 0, 0, 0, 0, 0, at_once - len(faces)))
                faces = view(faces, self._manifest["input_side"])
                sides = [faces, faces.flip(2)] if self._manifest["add_mirror"] else [faces]
                parts.append(torch.stack([self._extractor(side).float() for side in sides]).sum(0))
            return torch.cat(parts)[: len(crops)].cpu().numpy()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ModelError("the GPU is out of memory; use the cpu device") from error
    except RuntimeError as error:  # which is how torch reports every fault of CUDA
        raise ModelError(f"the GPU failed: {first_line(error)}; use the cpu device") from error


@cache
def _places(side: int, device: torch.device) -> Tensor:
    """The x, y and 1 of each pixel of a square, row by row."""
    y, x = np.indices((side, side), np.float32).reshape(2, -1)
    return torch.from_numpy(np.column_stack([x, y, np.ones_like(x)])).to(device)
