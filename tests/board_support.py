"""Reading a workbench board as a user would read its page."""

import html
import re
import time

import plotly.graph_objects as go

from priorrec_workbench.blocks import Row


def _flat(blocks):
    for block in blocks:
        yield from _flat(block.blocks) if isinstance(block, Row) else [block]


def figures(board):
    return [block for card in board.cards for block in _flat(card.blocks) if isinstance(block, go.Figure)]


def text_of(board, tags=False):
    markup = " ".join(block for card in board.cards for block in _flat(card.blocks) if isinstance(block, str))
    return markup if tags else html.unescape(re.sub("<.*?>", " ", markup))


def tile(board, name):
    found = re.search(f"<span>{name}</span><b>(.*?)</b>", text_of(board, tags=True))
    return found and found[1]


def errors(board):
    return [card.error for card in board.cards if card.error]


def tick_until(board, condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"Still waiting. The page says: {errors(board)} {text_of(board)}"
        time.sleep(0.05)
        board.tick()


def press(board, key):
    """Press a button and wait for its action."""
    assert any(control.key == key and control.enabled for card in board.cards for control in card.controls)
    board.change(key)
    tick_until(board, lambda: not any(card.task for card in board.cards))
