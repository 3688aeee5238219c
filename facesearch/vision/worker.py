"""The program that `workers` runs. It analyses the photos named on standard input."""

import faulthandler
import os
import pickle
import queue
import sys
import threading
from pathlib import Path
from typing import Any

import cv2

from facesearch.errors import FaceSearchError
from facesearch.model.folder import Model
from facesearch.vision.analyser import Analyser

SECONDS_PER_BATCH = 600


def main(folder: str, device: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a decoder that prints must not garble the replies
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # the pipe closes when the parent ends, however it ends

    def reply(value: object) -> None:
        pickle.dump(value, replies)
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    cv2.setNumThreads(1)
    try:
        analyser = Analyser(Model.load(Path(folder)), device, threads=1)
        analyser.load()
        reply(None)
        while True:
            paths = requests.get()
            faulthandler.dump_traceback_later(SECONDS_PER_BATCH, exit=True)
            outcomes = analyser.photos(paths)
            faulthandler.cancel_dump_traceback_later()
            reply(outcomes)
    except FaceSearchError as error:
        reply(error)


if __name__ == "__main__":
    main(*sys.argv[1:])
