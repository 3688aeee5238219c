#!/usr/bin/env python3
"""Try facesearch, or test it, in an environment that this makes. Needs only Python 3.14.

python3 run.py                 search a small gallery made from public-domain portraits
python3 run.py FOLDER PHOTO    index your folder, and find the people of your photo in it
python3 run.py --serve [ARG…]  open the page in a browser; the arguments go to `facesearch serve`
python3 run.py --test [ARG…]   run the tests; the arguments go to pytest
"""

import os
import shutil
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = HERE / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
VERSION = (HERE / ".python-version").read_text().strip()
INTERRUPTED = 130


def install(extra: str) -> None:
    settings = HOME / "pyvenv.cfg"
    if settings.exists() and f"= {VERSION}." not in settings.read_text():
        shutil.rmtree(HOME)  # It was made for another Python.
    wanted, mark = (HERE / "pyproject.toml").read_bytes(), HOME / f"installed-{extra or 'base'}"
    if mark.exists() and mark.read_bytes() == wanted:
        return
    print(f"Installing into {HOME}", file=sys.stderr)
    if not any(HOME.glob("installed-*")):
        # As `python -m venv` does. A copy would fail over the links of one that the user made.
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    target = f".[{extra}]" if extra else "."
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", target]
    if subprocess.call(command, cwd=HERE, stdout=sys.stderr):
        sys.exit(2)
    mark.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--test"]:
        install("dev")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=HERE)
    if arguments[:1] == ["--serve"]:
        install("")
        return subprocess.call([PYTHON.with_name("facesearch"), "serve", *arguments[1:]])
    if not arguments:
        install("demo")
        return subprocess.call([PYTHON, HERE / "examples" / "demo.py"])
    if len(arguments) != 2:
        print(__doc__, file=sys.stderr)
        return 0 if arguments[0] in ("-h", "--help") else 2
    install("")
    command, (folder, photo) = PYTHON.with_name("facesearch"), arguments
    failed = subprocess.call([command, "index", "--", folder])
    return failed or subprocess.call([command, "query", "--", photo])


def in_supported_python(arguments: list[str]) -> int:
    """ONNX Runtime has no build for the newest Python, so `python3` may be another than ours."""
    if sys.version.startswith(f"{VERSION}."):
        return main(arguments)
    if not (python := shutil.which(f"python{VERSION}")):
        print(f"facesearch needs Python {VERSION}. Install it, and try again.", file=sys.stderr)
        return 2
    return subprocess.call([python, __file__, *arguments])


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):  # Ctrl+C is how the server is stopped.
        sys.exit(in_supported_python(sys.argv[1:]))
    sys.exit(INTERRUPTED)
