"""A panel is some settings and a function from them to figures. Both front ends bind the same ones."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from priorrec_workbench.blocks import Block
from priorrec_workbench.controls import Control, Settings


class Panel(ABC):
    """The panels of one `show` share their settings, and each may read those of the panels before it."""

    title: ClassVar[str]
    about: ClassVar[str] = ""

    def controls(self, settings: Settings) -> Iterator[Control]:
        """Each control's value is in `settings` as soon as it is yielded, so later controls may depend on it."""
        yield from ()

    @abstractmethod
    def draw(self, settings: Settings) -> Iterator[Block]:
        """An `InputError` is shown below whatever was yielded before it."""

    def is_live(self, settings: Settings) -> bool:
        """Whether to draw again every second, as while a job runs."""
        return False
