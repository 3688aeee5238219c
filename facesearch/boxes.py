"""Face boxes with landmarks, and their geometry."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats, Ints, Mask

SAME_FACE_IOU = 0.3
"""Two boxes that overlap by more than this are on one face."""


@dataclass(frozen=True)
class Detections:
    """The faces of one picture."""

    boxes: Floats  # (n, 4): left, top, right, bottom
    landmarks: Floats  # (n, 5, 2): eyes, nose, mouth corners, each pair from the viewer's left
    scores: Floats  # (n,)

    @classmethod
    def from_rows(cls, rows: Floats) -> Detections:
        """From (n, 15) rows of score, box and landmarks."""
        return cls(rows[:, 1:5], rows[:, 5:].reshape(-1, 5, 2), rows[:, 0])

    def rows(self) -> Floats:
        return np.column_stack([self.scores, self.boxes, self.landmarks.reshape(-1, 10)])

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: Ints | Mask | slice) -> Detections:
        return Detections(self.boxes[which], self.landmarks[which], self.scores[which])

    def moved(self, zoom: tuple[float, float], shift: float = 0.0) -> Detections:
        """The same faces after shifting the picture, then zooming it by (x, y)."""
        if zoom == (1, 1) and not shift:
            return self
        boxes = (self.boxes + shift) * (*zoom, *zoom)
        return Detections(boxes, (self.landmarks + shift + 0.5) * zoom - 0.5, self.scores)


def corners_of(boxes: Iterable[Sequence[int]]) -> Floats:
    """(n, 4) corners, from boxes given as x, y, width and height."""
    corners = np.array(list(boxes), float).reshape(-1, 4)
    corners[:, 2:] += corners[:, :2]
    return corners


def sizes(boxes: Floats) -> Floats:
    """The square root of each (..., 4) box's area."""
    sides = np.maximum(boxes[..., 2:] - boxes[..., :2], 0)
    return np.sqrt(sides[..., 0] * sides[..., 1])


def paired_intersections(a: Floats, b: Floats) -> Floats:
    """The area that each (..., 4) box shares with its partner. The two shapes broadcast."""
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def paired_iou(a: Floats, b: Floats) -> Floats:
    """The intersection over union of each (..., 4) box with its partner."""
    shared = paired_intersections(a, b)
    return shared / np.maximum(sizes(a) ** 2 + sizes(b) ** 2 - shared, 1e-9)


def intersections(a: Floats, b: Floats) -> Floats:
    """The (n, m) areas that (n, 4) boxes share with (m, 4) boxes."""
    return paired_intersections(a[:, None], b)


def iou(a: Floats, b: Floats) -> Floats:
    """The (n, m) intersection over union of (n, 4) boxes with (m, 4) boxes."""
    return paired_iou(a[:, None], b)


def most_central(boxes: Floats, width: float, height: float) -> int:
    """Which of (n, 4) boxes is nearest a picture's centre: the subject of a portrait."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    return int(np.linalg.norm(centres - (width / 2, height / 2), axis=1).argmin())
