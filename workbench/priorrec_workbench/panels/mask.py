"""SR-PFN's prompt and its block-aware mask."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from priorrec.models.srpfn.view import PromptView, prompt_layout
from priorrec_workbench import blocks
from priorrec_workbench.blocks import Block, Made
from priorrec_workbench.controls import Control, Settings, Slider
from priorrec_workbench.figures.attention import mask_figure, prompt_block_name
from priorrec_workbench.panel import Panel


class MaskPanel(Panel):
    title = "SR-PFN's prompt and mask"
    about = (
        "A prompt is k solved examples, each another user's history with candidate items and the right answer, and "
        "then the query. Hover a cell to see why its row may read its column."
    )
    makes = ("layout",)

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield Slider("k", "k, examples in context", range(9), default=2)
        yield Slider("history_length", "History length", range(1, 9), default=4)
        yield Slider("candidates", "Candidates", range(2, 9), default=3)

    def draw(self, settings: Settings) -> Iterator[Block]:
        sizes = settings["k"], settings["history_length"], settings["candidates"]
        prompt = prompt_layout(*sizes)
        yield Made(layout=prompt)
        yield mask_figure(prompt)
        yield _tokens(prompt)
        yield blocks.note(
            f"{prompt.mask.mean():.0%} of the cells are open. Candidates never see an earlier block, so the examples' "
            "answers reach them only through the query's history."
        )
        yield blocks.python("from priorrec.models.srpfn.view import prompt_layout", f"prompt_layout{sizes}.mask")


def _tokens(prompt: PromptView) -> Markup:
    """A line for each block, in the mask's colours."""
    lines = []
    for block in np.unique(prompt.blocks):
        name = prompt_block_name(prompt, block)
        token = Markup('<span class="wb-{}">{}</span>')
        tokens = (token.format(prompt.regions[at], prompt.labels[at]) for at in np.flatnonzero(prompt.blocks == block))
        lines.append(Markup("<div><b>{}</b>{}</div>").format(name, Markup().join(tokens)))
    return Markup('<div class="wb-tokens">{}</div>').format(Markup().join(lines))
