"""Refusing a file that would not fit in memory, before it is read or even wholly unpacked."""

from io import BufferedIOBase
from pathlib import Path

import pyarrow as pa

from priorrec.data.memory import is_in_memory, memory_limit, require_memory
from priorrec.data.readers.table import Table

PEAK_BYTES_PER_ROW = 150
PEAK_BYTES_PER_BYTE = 3  # Of the columns that are read, past the few that any row has.
USUAL_ROW_BYTES = 40
LEAST_BYTES_PER_LINE = 20  # An indented JSON record has several lines.
BLOCK = 1 << 24


def require_room_to_read(table: Table, sample: pa.Table | None = None) -> None:
    """`sample` is what the table's head becomes: the chosen columns, with a row for each item of a list."""
    per_row: float = PEAK_BYTES_PER_ROW
    if sample is not None and table.head.num_rows:
        long_text = max(sample.nbytes - USUAL_ROW_BYTES * sample.num_rows, 0)
        per_row = max(per_row, (per_row * sample.num_rows + PEAK_BYTES_PER_BYTE * long_text) / table.head.num_rows)
    remedy = f"Export the latest {memory_limit() / (2 * per_row):,.0f} rows, or use a larger machine."
    require_memory(table.rows * per_row, f"Reading about {table.rows:,} rows", remedy)


def copy_within_memory(source: BufferedIOBase, target: Path, label: Path) -> None:
    """For a pipe or a compressed file, whose size shows only as it is read."""
    copies = 2 * is_in_memory(target.parent)  # This one, and the one in UTF-8 that is made of it.
    remedy = "Export fewer rows" + (", or set TMPDIR to a folder on disk." if copies else ", or use a larger machine.")
    lines = 0
    with target.open("wb") as copy:
        while block := source.read(BLOCK):
            lines += block.count(b"\n")
            needed = LEAST_BYTES_PER_LINE * lines + copies * (copy.tell() + len(block))
            require_memory(needed, f"Reading even the first {lines:,} lines of {label}", remedy)
            copy.write(block)
