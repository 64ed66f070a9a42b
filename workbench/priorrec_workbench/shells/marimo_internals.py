"""What the workbench needs beyond marimo's public interface. It is why marimo's version is capped."""

import contextlib
import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass

import plotly.graph_objects as go
from marimo._output.formatters.formatters import THIRD_PARTY_FACTORIES
from marimo._output.formatters.plotly_formatters import PlotlyFormatter
from marimo._runtime.cell_lifecycle_item import CellLifecycleItem
from marimo._runtime.context import get_context

from priorrec_workbench.style import PLOTLY_CONFIG


@contextlib.contextmanager
def fresh_ids() -> Iterator[None]:
    """marimo numbers a cell's elements from 0 in every callback, so new ones would take the ids of those on show."""
    context = get_context()
    with context.provide_ui_ids(f"{context.cell_id}-{uuid.uuid4().hex[:8]}"):
        yield


def keep_with_cell(value: object) -> None:
    """Hold `value` until the cell runs again or its page closes. marimo itself holds elements only weakly."""
    get_context().cell_lifecycle_registry.add(_Held(value))


def figure_html(figure: go.Figure) -> str:
    """Drawn by marimo's own copy of plotly.js. `mo.as_html` fetches one from a CDN if plotly was imported early."""
    return PlotlyFormatter.render_plotly_dict(json.loads(figure.to_json()), PLOTLY_CONFIG).text


def leave_transformers_alone() -> None:
    """marimo imports from transformers for each new page, which fails if another thread is loading it just then."""
    THIRD_PARTY_FACTORIES.pop("transformers", None)


@dataclass(eq=False)
class _Held(CellLifecycleItem):
    value: object

    def create(self, context: object) -> None:
        pass

    def dispose(self, context: object, deletion: bool) -> bool:
        return True
