"""What runs on a cluster's nodes."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from facesearch.errors import ModelError
from facesearch.indexing.workers import program
from facesearch.indexing.workers.pool import Job, Outcome
from facesearch.model.folder import Model, model_folder


@lru_cache(maxsize=1)
def _folder(name: str, model_id: str) -> Path:
    model = Model.load(model_folder(name))
    if model.id != model_id:
        raise ModelError(f"its model in {model.folder} is not the gallery's")
    return model.folder


def check(name: str, model_id: str, folders: Sequence[bytes]) -> None:
    _folder(name, model_id)
    for folder in folders:
        os.scandir(os.fsdecode(folder)).close()


def analyse(name: str, model_id: str, jobs: Sequence[Job]) -> list[Outcome]:
    return program.analyse(_folder(name, model_id), "cpu", jobs)


def each[Item, Answer](function: Callable[[Item], Answer], items: list[Item]) -> list[Answer]:
    return list(map(function, items))
