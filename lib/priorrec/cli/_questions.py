"""What the commands that put a question to a model share."""

from typing import Annotated

from typer import Option

HorizonName = Annotated[
    str,
    Option(
        help="next (the event that follows each history), later (the weeks after the log's end), "
        "or auto (later for the users of a timed log)."
    ),
]
