"""The serve command."""

import sys
from typing import Annotated

from typer import Option

from facesearch.cli.options import Db, Device, Devices, Model


def serve(
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port. 0 takes any that is free.")
    ] = 0,
    no_open: Annotated[bool, Option("--no-open", help="Do not open a browser.")] = False,
    no_watch: Annotated[
        bool, Option("--no-watch", help="Do not follow changes in the folders.")
    ] = False,
    db: Db = None,
    model: Model = None,
    device: Device = Devices.auto,
) -> None:
    """Open the photo app in a browser. It is served to this machine only.

    Example: facesearch serve --port 8400 --no-open
    """
    from facesearch.web.server import Server

    server = Server(db, model, device, port)
    print(server.address, flush=True)
    print("The page works while this runs. Press Ctrl+C to stop it.", file=sys.stderr)
    server.run(open_browser=not no_open, watch=not no_watch)
