"""The pages of the app, and the bar that links them."""

from typing import Any

from markupsafe import Markup

import priorrec_workbench
from priorrec_workbench.board import Board
from priorrec_workbench.panels import PANELS
from priorrec_workbench.style import stylesheet
from priorrec_workbench.view import View

# Each is a marimo notebook NAME.py with a Jupyter twin NAME.ipynb.
PAGES = {
    "recommend": "Recommend",
    "prior": "Prior",
    "graphs": "Graphs",
    "attention": "Attention",
    "bayes_limit": "Bayes limit",
    "pretrain": "Pretrain",
    "ablations": "Ablations",
}


def view_of(page: str, **settings: Any) -> View:
    """A page's panels, drawn without a front end."""
    return View(Board([getattr(priorrec_workbench, name)() for name in PANELS[page]], settings).open())


def navigation(current: str) -> str:
    """The bar at the top of a marimo page, with the rules that restyle the page around the panels."""
    link = Markup('<a href="?file={}.py"{}>{}</a>')
    here = Markup(' aria-current="page"')
    links = Markup().join(link.format(name, here if name == current else "", title) for name, title in PAGES.items())
    bar = Markup('<nav class="wb-nav"><b>prior<span>rec</span></b>{}</nav>').format(links)
    return f"<style>{stylesheet('page.css')}</style>{bar}"
