"""A cheaper step for large catalogues: the softmax is estimated from a stratified sample of the items."""

import math

import torch
from torch import Tensor


def sample_rivals(in_batch: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The sorted places of the rivals for one step, and what to add to the logit of each.

    `in_batch` is bool [rivals]. Those are all kept: they hold the targets, and most of the popular items. Of the others
    `count` are drawn, and each stands for its share of them, so the softmax's denominator has the right expectation.
    """
    others = (~in_batch).nonzero()[:, 0]
    drawn = others[torch.randperm(len(others), device=others.device)[:count]]
    places = in_batch.index_fill(0, drawn, True).nonzero()[:, 0]
    stands_for = max(1, len(others) / count)
    return places, ~in_batch[places] * math.log(stands_for)
