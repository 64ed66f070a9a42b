"""Where a network's Bayes gap comes from.

Given the path so far, the next state follows the Bayes estimator. So the expected gap at a position is the divergence
of the network's prediction from that estimator, which splits exactly by position, by count and by kind of error.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from priorrec.evaluation.bayes import HeldOutChains
from priorrec.models.mpt.backbone import ChainReader

POSITION_EDGES = (1, 17, 65, 257)
COUNT_EDGES = (0, 1, 2, 4, 16, 64)
REFERENCE_CHAINS = 64


def gap_sources(chains: HeldOutChains, reader: ChainReader) -> dict[str, Any]:
    """The expected `gap`, and four ways to split it. In each, the parts sum to the gap."""
    counts, predicted = chains.counts, chains.predictions(reader)
    bayes = chains.prior.posterior(counts)
    # The last two terms cancel over a row, and make each successor's part positive.
    parts = bayes * (bayes.log() - predicted) - bayes + predicted.exp()
    gaps = parts.sum(-1)
    positions = torch.arange(1, gaps.shape[1] + 1).expand_as(gaps)

    def mean(values: Tensor, chosen: Tensor) -> float:
        return float(values[chosen].sum() / gaps.numel())

    def by_positions(values: Tensor, edges: Sequence[int]) -> list[dict[str, Any]]:
        return [
            {"range": label, "share_of_positions": float(chosen.float().mean()), "gap": mean(gaps, chosen)}
            for label, chosen in _ranges(values, edges)
        ]

    noise = float((predicted.logsumexp(-1) - _pooled(predicted, counts).logsumexp(-1)).mean())
    return {
        "gap": float(gaps.mean()),
        "by_position": by_positions(positions, POSITION_EDGES),
        "by_visits": by_positions(counts.sum(-1), COUNT_EDGES),
        "by_transition_count": [
            {
                "range": label,
                "bayes_probability": mean(bayes, chosen),
                "model_probability": mean(predicted.exp(), chosen),
                "gap": mean(parts, chosen),
            }
            for label, chosen in _ranges(counts, COUNT_EDGES)
        ],
        "by_error": [
            {"range": "equal counts scored unequally", "gap": noise},
            {"range": "counts weighted wrongly", "gap": float(gaps.mean()) - noise},
        ],
    }


def describe_sources(sources: dict[str, Any]) -> str:
    tables = [
        pd.DataFrame(rows).rename(columns={"range": name}).to_string(index=False, float_format="{:.4f}".format)
        for name, rows in sources.items()
        if name != "gap"
    ]
    return "\n\n".join([f"\nThe expected gap is {sources['gap']:.4f}. Each table's last column sums to it.", *tables])


def reference_gaps(chains: HeldOutChains) -> dict[str, float]:
    """The least gap of predictors that lack one ability each. Their one constant is fitted for each range of rows.

    One attention head that looks up the current state's followers yields their frequencies, n_ij / n_i.
    """
    counts = chains.counts[:REFERENCE_CHAINS].flatten(0, 1)
    visits = counts.sum(-1)
    positions = torch.arange(1, chains.prior.length + 1).repeat(len(counts) // chains.prior.length)
    bayes, frequencies = chains.prior.posterior(counts), counts / visits.clamp(min=1)[:, None]
    doublings = [0, *(2**power for power in range(14))]

    def least(logits: Callable[[Tensor, float], Tensor], known: Tensor, constants: Tensor) -> float:
        total = 0.0
        for _, rows in _ranges(known, doublings):
            target, given = bayes[rows], frequencies[rows]
            fits = [-(target * logits(given, constant).log_softmax(-1)).sum() for constant in constants.tolist()]
            total += float(min(fits) + (target * target.log()).sum())
        return total / len(counts)

    slopes, floors = torch.logspace(0, 1.5, 24), torch.logspace(-4.5, -0.5, 24)
    return {
        "logits linear in the frequencies": least(lambda given, slope: slope * given, positions, slopes),
        "the same, knowing the visits": least(lambda given, slope: slope * given, visits, slopes),
        "logits logarithmic in the frequencies": least(lambda given, floor: (given + floor).log(), positions, floors),
    }


def _ranges(values: Tensor, edges: Sequence[int]) -> Iterator[tuple[str, Tensor]]:
    """Each range from one edge to the next that holds any of the values: its label, and which they are."""
    top = int(values.max())
    for low, beyond in zip(edges, [*edges[1:], top + 1], strict=True):
        high = min(beyond - 1, top)
        if (chosen := (values >= low) & (values <= high)).any():
            yield (f"{low}-{high}" if high > low else str(low)), chosen


def _pooled(logits: Tensor, counts: Tensor) -> Tensor:
    """Each logit replaced by the mean over the states with the same count, which Bayes cannot tell apart."""
    ordered, order = counts.sort(-1)
    groups = torch.empty_like(order).scatter_(-1, order, torch.searchsorted(ordered, ordered))
    return torch.zeros_like(logits).scatter_reduce_(-1, groups, logits, "mean", include_self=False).gather(-1, groups)
