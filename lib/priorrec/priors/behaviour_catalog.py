"""The items of a behaviour world: nested groups, popularity, eras and links, and vectors that half reveal them."""

from typing import NamedTuple

import numpy as np

from priorrec.parallel import kernel

# Groups that an item belongs to. A line is a brand within a micro group; a cohort is items promoted at one time.
FAMILY, LINE, COHORT, BRAND, MICRO, MACRO, EVERYTHING = range(7)
NEAR, RELATED, BROAD = range(3)  # How far a step may stray.
PROPOSALS = 6


class Items(NamedTuple):
    groups: np.ndarray  # [levels, items]
    members: np.ndarray  # [levels, items], the items sorted by group, then by era
    member_eras: np.ndarray  # [levels, items], along `members`
    bounds: np.ndarray  # [levels, items, 2], where an item's group lies in `members`
    mass: np.ndarray  # [levels, items + 1], running popularity along `members`
    level_odds: np.ndarray  # [distances, items, levels], running chance of staying within each level
    log_popularity: np.ndarray
    era: np.ndarray  # In [0, 1], roughly.
    topical: np.ndarray  # The chance that a step from the item keeps to what was launched lately.
    shelf_life: float  # How long "lately" is.
    habit: np.ndarray  # Multiplies the chance that the item is repeated.
    grip: np.ndarray  # Multiplies the chance that its links or its sequel are followed.
    style: np.ndarray  # [items, width], a smooth latent; inner products add to the log odds of a step
    listing: np.ndarray  # In [0, 1): the order in which exports list the items of one visit.
    sequel: np.ndarray  # The next item of the same family, or -1.
    direction: float  # The log odds that a step goes down the listing rather than up.
    links: np.ndarray  # [items, links], strongest first


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def draw_catalog(rng: np.random.Generator, n_items: int, popularity_spread: float, focus: float) -> Items:
    family = _assign(rng, n_items, n_items / log_uniform(rng, 2, 12))
    n_families = family.max() + 1
    micro = _assign(rng, n_families, n_items / log_uniform(rng, 12, 160))[family]
    macro = _assign(rng, micro.max() + 1, log_uniform(rng, 4, 60))[micro]
    brand = _assign(rng, n_families, n_items / log_uniform(rng, 5, 60))[family]
    if rng.random() < 0.5:  # Brands that keep to one part of the catalogue.
        brand = _renumber(brand // (macro.max() + 1) * (macro.max() + 1) + macro)
    era = rng.random(n_families)[family] + rng.normal(0, rng.uniform(0, 0.2), n_items)
    by_launch = np.argsort(np.argsort(era + rng.normal(0, log_uniform(rng, 0.005, 0.1), n_items)))
    if rng.random() < 0.5:  # Each part of the catalogue has its own launches.
        by_launch = np.argsort(np.lexsort((by_launch, macro)))
    cohort = by_launch // int(log_uniform(rng, 5, 60))
    groups = np.stack([family, _renumber(brand * n_items + micro), cohort, brand, micro, macro, np.zeros_like(family)])

    def by_group(groups: np.ndarray, widest: float) -> np.ndarray:
        return rng.normal(0, rng.uniform(0, widest), groups.max() + 1)[groups]

    log_popularity = rng.normal(size=n_items) + by_group(family, 0.9) + by_group(micro, 0.6) + by_group(macro, 0.6)
    log_popularity *= 1.1 * popularity_spread / log_popularity.std()
    appeal = np.exp(log_popularity * rng.uniform(0.35, 1))
    members = np.stack([np.lexsort((era, level)) for level in groups])
    mass = np.pad(np.cumsum(appeal[members], axis=1), ((0, 0), (1, 0)))
    ends = [np.cumsum(np.bincount(level))[level] for level in groups]
    bounds = np.stack(
        [np.stack([end - np.bincount(level)[level], end], axis=1) for level, end in zip(groups, ends, strict=True)]
    )
    others = np.stack([np.bincount(level, appeal)[level] - appeal for level in groups], axis=1).clip(0)

    style = rng.normal(size=(n_items, rng.integers(3, 11))) + rng.normal(size=(n_families, 1))[family] * 0.5
    style *= np.sqrt(log_uniform(rng, 0.2, 5)) / np.linalg.norm(style, axis=1, keepdims=True)
    listing = era * rng.uniform(0, 2) + rng.random(n_families)[family] + rng.random(n_items) * 0.05
    listing -= log_popularity * rng.uniform(0, 0.6) * (rng.random() < 0.3)  # Ids handed out as items turn up.
    in_series = np.lexsort((listing, family))
    sequel = np.full(n_items, -1)
    sequel[in_series[:-1]] = np.where(np.diff(family[in_series]) == 0, in_series[1:], -1)
    items = Items(
        groups,
        members,
        era[members],
        bounds,
        mass,
        _level_odds(rng, others, focus),
        log_popularity,
        era,
        np.minimum(log_uniform(rng, 0.05, 0.9) * np.exp(by_group(macro, 2)), 0.95) * (rng.random() < 0.75),
        log_uniform(rng, 0.015, 0.2),
        np.exp(by_group(family, 1.5) + rng.uniform(0, 0.4) * log_popularity - 0.5),
        np.exp(by_group(family, 1.5) - 0.3),
        style,
        np.argsort(np.argsort(listing)) / n_items,
        sequel,
        float(np.log1p(log_uniform(rng, 0.05, 6))) * (rng.random() < 0.6),
        np.zeros((n_items, int(log_uniform(rng, 2, 30))), np.int64),
    )
    _draw_links(items, rng.uniform(0, 0.8), int(rng.integers(2**31)))
    return items


def draw_vectors(rng: np.random.Generator, items: Items) -> np.ndarray:
    """Like text embeddings: they reflect the groups only partly, with noise and clusters that mean nothing."""
    n_items, width = len(items.era), int(rng.integers(20, 44))

    def directions(groups: np.ndarray, low: float, high: float) -> np.ndarray:
        centres = rng.standard_normal((groups.max() + 1, width), np.float32)
        return (centres / np.linalg.norm(centres, axis=1, keepdims=True))[groups] * log_uniform(rng, low, high)

    parts = [directions(items.groups[level], 0.3, 1.2) for level in (FAMILY, BRAND, MICRO, MACRO)]
    parts += [directions(np.arange(n_items), 0.4, 1.5), directions(_assign(rng, n_items, n_items / 50), 0.1, 1)]
    parts += [items.style / np.linalg.norm(items.style[0]) * log_uniform(rng, 0.02, 0.6)]
    vectors = np.hstack(parts, dtype=np.float32)
    vectors += rng.standard_normal(vectors.shape, np.float32) * log_uniform(rng, 0.02, 0.12)
    if rng.random() < 0.15:
        vectors[rng.random(n_items) < rng.uniform(0, 0.4)] = 0  # Items without text.
    return vectors


def _assign(rng: np.random.Generator, count: int, n_groups: float) -> np.ndarray:
    """A group for each of `count` things, with heavy-tailed sizes."""
    weights = rng.random(max(2, int(n_groups))).clip(0.02) ** -rng.uniform(0.1, 0.7)
    return _renumber(rng.choice(len(weights), count, p=weights / weights.sum()))


def _renumber(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_inverse=True)[1]


def _level_odds(rng: np.random.Generator, others: np.ndarray, focus: float) -> np.ndarray:
    """`others` [items, levels] is the popularity of the rest of each group; fuller groups hold users longer."""
    pull = (others / (others.mean(axis=0) + 1e-9)) ** rng.uniform(0.3, 0.9)
    family = log_uniform(rng, 0.3, 3)
    line = log_uniform(rng, 0.1, 1)
    cohort = log_uniform(rng, 0.02, 2)
    brand = log_uniform(rng, 0.1, 1.5)
    fine, coarse = np.array([family, line, cohort, brand, 1]), np.array([log_uniform(rng, 0.7, 25), 1])
    odds = []
    for share, narrowness in ((focus, 1), (focus * rng.uniform(0.6, 1), 0.7), (focus * rng.uniform(0.2, 0.9), 0.3)):
        small = fine * [narrowness, narrowness, 1, 1, 1] * rng.lognormal(0, 0.3, 5)
        weights = pull * np.concatenate([share * small / small.sum(), (1 - share) * coarse / coarse.sum()])
        odds.append(np.cumsum(weights, axis=1) / weights.sum(axis=1, keepdims=True))
    return np.stack(odds)


@kernel
def step_from(items: Items, anchor: int, distance: int, now: float, era_pull: float, mainstream: float) -> int:
    """An item related to `anchor`, or any item for -1: proposals by popularity within a group, resampled by fit."""
    level = EVERYTHING
    if anchor >= 0:
        level, luck = 0, np.random.random()
        while level < EVERYTHING and items.level_odds[distance, anchor, level] < luck:
            level += 1
    start, stop = items.bounds[level, max(anchor, 0), 0], items.bounds[level, max(anchor, 0), 1]
    if level >= BRAND and np.random.random() < items.topical[max(anchor, 0)]:
        eras = items.member_eras[level, start:stop]
        first = np.searchsorted(eras, now - items.shelf_life * 2 * np.random.exponential())
        last = np.searchsorted(eras, now + items.shelf_life / 4)
        if last > first + 1:
            start, stop = start + first, start + last
    mass = items.mass[level, start : stop + 1]
    chosen, total = max(anchor, 0), 0.0
    for _ in range(PROPOSALS):
        place = np.searchsorted(mass, mass[0] + np.random.random() * (mass[-1] - mass[0])) - 1
        item = items.members[level, start + min(max(place, 0), stop - start - 1)]
        fit = mainstream * items.log_popularity[item] - era_pull * abs(items.era[item] - now)
        if anchor >= 0:
            for axis in range(items.style.shape[1]):
                fit += items.style[anchor, axis] * items.style[item, axis]
            fit += items.direction * (distance == NEAR and items.listing[item] > items.listing[anchor])
        weight = np.exp(fit) * (item != anchor)
        total += weight
        if np.random.random() * total < weight:
            chosen = item
    return chosen


@kernel
def _draw_links(items: Items, mutual: float, seed: int) -> None:
    np.random.seed(seed)
    for item in range(len(items.links)):
        for link in range(items.links.shape[1]):
            items.links[item, link] = step_from(items, item, NEAR, items.era[item], 3.0, -0.3)
    for item in range(len(items.links)):
        for link in range(items.links.shape[1]):
            if np.random.random() < mutual / (1 + link / 4):
                items.links[items.links[item, link], np.random.randint(items.links.shape[1])] = item
