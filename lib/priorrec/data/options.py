"""How a log is read and filtered."""

from dataclasses import dataclass
from typing import Literal

from priorrec.config import Config, setting

Core = Literal["iterated", "one-pass"]
Repeats = Literal["kept", "dropped"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Config):
    """A column is given by its name, or by its position counted from "1". `time_col="none"` keeps the file's order."""

    user_col: str | None = None
    item_col: str | None = None
    time_col: str | None = None
    rating_col: str | None = None
    time_format: str | None = None  # As for strptime.
    min_rating: float | None = None
    repeats: Repeats = "kept"
    min_user_events: int = setting(1, low=1)
    min_item_events: int = setting(1, low=1)
    core: Core = "iterated"

    @property
    def named_columns(self) -> list[str]:
        given = (self.user_col, self.item_col, self.time_col, self.rating_col)
        return [name for name in given if name and not name.isdecimal() and name != "none"]
