"""Small helpers for tests of reading and of the command line."""

import contextlib
import io
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from priorrec.cli import main


def write(name, content, encoding="utf-8"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return name


def histories(log):
    return {user: log.catalog.ids[log.histories[row]].tolist() for row, user in enumerate(log.user_ids)}


def texts(log):
    return dict(zip(log.catalog.ids, log.catalog.texts, strict=True))


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def priorrec(*arguments):
    """Run the command in this process, through the entry point that the shell uses."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    status = 0
    with (
        mock.patch.object(sys, "argv", ["priorrec", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
        if isinstance(status, str):
            print(status, file=err)
            status = 1
    return Outcome(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
