"""Users' text on a terminal, which would obey the escapes in an id or a column's name."""

import io
import re

# Control characters but tab and newline, and those that turn the direction of writing.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""With each control character spelled out, as in `\x1b`."""
    return CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


class PrintableStream(io.TextIOWrapper):
    def write(self, text: str, /) -> int:
        super().write(printable(text))
        return len(text)
