"""Examples for the next event, made by hiding the last events of a log."""

from collections.abc import Iterator, Sequence

import numpy as np

from priorrec.data.histories import Histories
from priorrec.models.evidence.content import Content
from priorrec.models.evidence.examples import ABSENT, WIDTH, Examples
from priorrec.models.evidence.features import target_mask
from priorrec.models.evidence.pairs.tables import PairTables
from priorrec.models.evidence.statistics import SHORTLIST
from priorrec.models.ranking import Eligibility

TOP = 15  # Rivals of the target: the head of the shortlist, and a sample of the other items.
SAMPLED = WIDTH - 1 - TOP
FROM_CATALOGUE = 12  # Of the sampled rivals, in a wide example.
ASKED_PER_EXAMPLE = 4  # Most targets miss the shortlist.
LONGEST_QUERY = 1000
VISITS_ASKED = 2  # Of one user, after a cut in time.
MAX_FOLDS = 4
HIDDEN_SHARE = 0.1  # Of the events, in one fold.
MAX_DEPTH = 8
WIDE_SHARE = 0.2

Questions = tuple[Histories, Histories, np.ndarray]  # The events left; and each question's history and answer.


def calibration_examples(
    histories: Histories,
    n_items: int,
    content: Content | None,
    names: Sequence[str],
    remove_seen: bool,
    limit: int,
    seed: int,
    later: bool = False,
) -> Examples | None:
    """At most `limit` examples, each with evidence that was built without its answer."""
    rng = np.random.default_rng(seed)
    n_wide = int(limit * WIDE_SHARE)
    described = np.zeros(n_items, bool) if content is None else content.vectors.any(axis=1)
    parts: list[Examples] = []
    room = np.array([limit - n_wide, n_wide])
    wanted = limit * ASKED_PER_EXAMPLE
    for rest, queries, targets in _folds_in_time(histories) if later else _folds_of_users(histories, wanted, rng):
        # An item that only the hidden events mention could not be recommended, and its lack of events gives it away.
        known = np.flatnonzero((described | (np.bincount(rest.items, minlength=n_items) > 0))[targets])
        if not len(known):
            continue
        known = rng.permutation(known)[:wanted]
        counts = (room[0], min(room[1], int(len(known) * WIDE_SHARE / 2)))
        evidence = PairTables.build(rest, n_items, content, seed, later)
        drawn = draw_examples(evidence, names, queries.take(known), targets[known], remove_seen, counts, rng)
        del evidence  # Two at once would double the peak of memory.
        parts += drawn
        room -= [len(part) for part in drawn]
        if room.sum() <= limit // 2:  # Another fold costs a whole build, and would add little.
            break
    return Examples.join(parts) if any(parts) else None


def _folds_in_time(histories: Histories) -> Iterator[Questions]:
    """Each fold hides the latest events of what the one before kept."""
    for _ in range(MAX_FOLDS):
        histories, queries, targets = hide_latest(histories, HIDDEN_SHARE)
        if not len(histories.items):
            return
        yield histories, queries, targets


def _folds_of_users(histories: Histories, wanted: int, rng: np.random.Generator) -> Iterator[Questions]:
    """Each fold hides the last events of some users. With few users, each gives several."""
    lengths = histories.targets().lengths
    users = rng.permutation(np.flatnonzero((lengths >= 1) & (histories.lengths >= 2)))
    depths = np.clip(lengths[users] // 4, 1, min(MAX_DEPTH, max(1, wanted // max(len(users), 1))))
    size = max(1, min(wanted, int(HIDDEN_SHARE * len(histories.items))))
    fold_of = (np.cumsum(depths) - 1) // size
    for fold in np.unique(fold_of)[:MAX_FOLDS]:
        hidden = np.zeros_like(lengths)
        hidden[users[fold_of == fold]] = depths[fold_of == fold]
        yield hide_last(histories, hidden)


def hide_last(histories: Histories, depths: np.ndarray) -> Questions:
    """Hide each row's last `depths` targets, and all that came after the first of them. Each is a question."""
    targets = np.cumsum(target_mask(histories))
    at_end = np.append(0, targets)[histories.offsets[1:]]
    hidden = targets > np.repeat(at_end - depths, histories.lengths)
    return _ask(histories, hidden, np.flatnonzero(hidden))


def hide_latest(histories: Histories, share: float) -> Questions:
    """Hide the latest share of the whole log. The questions are the visits' first events."""
    assert histories.times is not None
    hidden = histories.times >= np.quantile(histories.times, 1 - share, method="higher")
    opens_visit = (np.diff(histories.times, prepend=0) != 0) & (np.diff(histories.rows, prepend=-1) == 0)
    events = np.flatnonzero(hidden & opens_visit)
    rows = histories.rows[events]
    return _ask(histories, hidden, events[np.arange(len(rows)) - np.searchsorted(rows, rows) < VISITS_ASKED])


def _ask(histories: Histories, hidden: np.ndarray, events: np.ndarray) -> Questions:
    events = events[target_mask(histories)[events]]
    rows = histories.rows[events]
    stops = events - histories.offsets[rows]
    queries = histories.take(rows, stops, np.maximum(stops - LONGEST_QUERY, 0))
    return histories.keep(~hidden), queries, histories.items[events]


def draw_examples(
    evidence: PairTables,
    names: Sequence[str],
    queries: Histories,
    targets: np.ndarray,
    remove_seen: bool,
    counts: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[Examples, Examples]:
    """Up to `counts` examples of two kinds.

    Near ones have their target on the shortlist and teach its order. Wide ones have any target and rivals from the
    whole catalogue, and teach the scores of all other items.
    """
    order, eligible = rng.permutation(len(queries)), Eligibility(remove_seen, np.ones(evidence.n_items, bool))
    order = order[~eligible.seen(queries).contains(order, targets[order])]
    queries, targets = queries.take(order), targets[order]
    listed = evidence.shortlist(queries, eligible)
    near = np.flatnonzero((listed == targets[:, None]).any(axis=1))[: counts[0]]
    wide = np.arange(len(queries))[::-1][: counts[1]]

    def draw(rows: np.ndarray, n_far: int) -> Examples:
        batch = queries.take(rows)
        rivals, weights = _rivals(listed[rows], n_far, evidence.n_items, rng)
        unfit = (rivals < 0) | (rivals == targets[rows, None])
        unfit |= eligible.seen(batch).contains(np.arange(len(rows))[:, None], rivals)
        log_weights = np.pad(np.where(unfit, ABSENT, np.log(weights)), ((0, 0), (1, 0)))
        candidates = np.hstack([targets[rows, None], rivals])
        is_first = np.broadcast_to(np.arange(WIDTH) == 0, candidates.shape)
        return Examples.of(evidence, names, batch, candidates, is_first, log_weights)

    return draw(near, 0), draw(wide, FROM_CATALOGUE)


def _rivals(listed: np.ndarray, n_far: int, n_items: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rivals [rows, WIDTH - 1], -1 where there is none, and how many items each column stands for."""
    n_near = SAMPLED - n_far
    rest = rng.permuted(listed[:, TOP:], axis=1)[:, :n_near]
    far = rng.integers(n_items, size=(len(listed), n_far))
    far[(far[:, :, None] == listed[:, None]).any(axis=2)] = -1
    weights = np.repeat([1, (SHORTLIST - TOP) / n_near, n_items / max(n_far, 1)], [TOP, n_near, n_far])
    return np.hstack([listed[:, :TOP], rest, far]), weights
