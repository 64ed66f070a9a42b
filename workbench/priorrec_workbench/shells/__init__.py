"""Bind panels to whichever front end is running."""

import sys
from typing import Any

from priorrec_workbench.board import Board
from priorrec_workbench.panel import Panel


def show(*panels: Panel, **settings: Any) -> None:
    """Draw live panels in a marimo or Jupyter cell. Settings start the controls: `show(MaskPanel(), k=4)`."""
    board = Board(panels, settings)
    if "marimo" in sys.modules and sys.modules["marimo"].running_in_notebook():
        from priorrec_workbench.shells.marimo_shell import MarimoShell

        MarimoShell(board)
    else:
        from priorrec_workbench.shells.jupyter_shell import JupyterShell

        JupyterShell(board)
    board.open()
