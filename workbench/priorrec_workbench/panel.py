"""A panel is some settings and a function from them to figures."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, ClassVar

from priorrec_workbench.blocks import Block
from priorrec_workbench.controls import Control, Settings


class Panel(ABC):
    """The panels of one `show` share their settings, and each may read those of the panels before it."""

    title: ClassVar[str]
    about: ClassVar[str] = ""
    makes: ClassVar[tuple[str, ...]] = ()  # The view's attributes that `draw` fills by yielding `Made`.
    given: Mapping[str, Any] = MappingProxyType({})

    def __init__(self, **settings: Any) -> None:
        """Settings start the controls, as those of `show` do."""
        self.given = settings

    def controls(self, settings: Settings) -> Iterator[Control]:
        """Each control's value is in `settings` as soon as it is yielded, so later controls may depend on it."""
        yield from ()

    @abstractmethod
    def draw(self, settings: Settings) -> Iterator[Block]:
        """An `InputError` is shown beside the control that caused it, and what was yielded before it stays."""

    def is_live(self, settings: Settings) -> bool:
        """Whether to draw again every second, as while a job runs."""
        return False
