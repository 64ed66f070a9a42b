"""The evidence by its definitions, with dense matrices and plain loops. For catalogues too small to be truncated."""

from itertools import combinations, permutations

import numpy as np

from priorrec.models.evidence.sparse import decode


def sym(counts):
    return counts / np.sqrt(np.outer(counts.sum(axis=1) + 1, counts.sum(axis=0) + 1))


def dense_channels(rows, n_items):
    steps, follows, gram = np.zeros((3, n_items, n_items))
    for row in rows:
        for (at, first), (later, second) in combinations(enumerate(row), 2):
            if first != second and later - at <= 10:
                steps[first, second] += later - at == 1
                follows[first, second] += 1 / (later - at)
        distinct = sorted(set(row))
        for pair in [*permutations(distinct, 2), *zip(distinct, distinct, strict=True)]:
            gram[pair] += len(distinct) ** -0.7
    together = gram - np.diag(np.diag(gram))
    ahead, near, company = sym(follows), sym(follows + follows.T), sym(together)
    two_steps = (near @ near + company @ company) / 2
    lengths = np.sqrt((company**2).sum(axis=1) + 1e-4)
    precision = np.linalg.inv(gram + np.diag(0.5 * np.diag(gram) + 5))
    return {
        "next": steps,
        "previous": steps.T,
        "follows": follows,
        "precedes": follows.T,
        "together": together,
        "follows, scaled": ahead,
        "precedes, scaled": ahead.T,
        "together, scaled": company,
        "two steps near": near @ near,
        "two steps together": company @ company,
        "two steps ahead": near @ ahead + ahead @ near,
        "shared company": company @ company / np.outer(lengths, lengths),
        "three steps": (two_steps - np.diag(np.diag(two_steps))) @ (near + company) / 2,
        "ridge ahead": (precision @ follows).clip(0),
        "ridge": -precision / np.diag(precision) + np.eye(n_items),
    }


def densify(table, codes):
    """[items, items, channels] of decoded values, and which pairs the table holds."""
    values = np.array([decode(code) for code in range(256)])
    dense, held = np.zeros((len(codes), len(codes), codes.shape[2])), np.zeros((len(codes),) * 2, bool)
    for item, size in enumerate(table.sizes):
        dense[item, table.neighbours[item, :size]] = values[codes[item, :size]]
        held[item, table.neighbours[item, :size]] = True
    return dense, held
