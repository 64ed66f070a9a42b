"""From queries to prompts: choosing the example users (SR-PFN, Appendix D.2) and drawing their candidates."""

import numpy as np
import torch
from torch.nn.functional import normalize

from priorrec.data.histories import Histories
from priorrec.models.srpfn.config import MAX_HISTORY, PromptConfig
from priorrec.models.srpfn.factors import Factors
from priorrec.models.srpfn.tokens import Prompts
from priorrec.parallel import kernel
from priorrec.priors.draws import subkey

QUERIES_AT_ONCE = 256


class Prompter:
    """Writes prompts about one log, in pretraining and at inference alike.

    An example is a fitted user: their last fitted event is the answer, and what comes before it the history.
    """

    def __init__(
        self, fitted: Histories, factors: Factors, config: PromptConfig, seed: int, history_length: int = MAX_HISTORY
    ) -> None:
        self.factors, self.config, self._history_length = factors, config, history_length
        rng = np.random.default_rng(seed)
        pool = fitted.take(rng.permutation(np.flatnonzero(fitted.lengths >= 2))[: config.pool])
        self.pool = pool.drop_last()
        self._recent = self.pool.tail(history_length)
        self._directions = normalize(torch.from_numpy(factors.users(pool)))
        # Drawn once, so that a query's prompt does not depend on the batch that it comes in.
        choices = draw_candidates(self.pool, pool.padded(1)[:, 0], len(factors.items), config.candidates, rng)
        # One more row, for the example -1, which is none.
        self._answers = np.append(choices[:, 0], -1)
        self._choices = np.pad(rng.permuted(choices, axis=1), [(0, 1), (0, 0)])
        self._users = np.pad(factors.users(self.pool), [(0, 1), (0, 0)])

    def prompts(self, queries: Histories, sets: np.ndarray, n_examples: np.ndarray | None = None) -> Prompts:
        """`sets` [queries, S, C] are the candidates. `n_examples` [queries] gives some queries fewer examples."""
        users = self.factors.users(queries)
        chosen = self.choose(users, queries.users)
        if n_examples is not None:
            chosen[np.arange(chosen.shape[1]) >= n_examples[:, None]] = -1
        # Rows to take from: the pool, the queries, and an empty one for the example -1.
        parts = (self._recent, queries.tail(self._history_length))
        lengths = np.concatenate([*(part.lengths for part in parts), [0]])
        source = Histories.from_lengths(lengths, np.concatenate([part.items for part in parts]))
        blocks = source.take(np.column_stack([chosen, len(self.pool) + np.arange(len(queries))]).ravel())
        vectors = np.concatenate([self._users[chosen], users[:, None]], axis=1)
        return Prompts.write(blocks, vectors, self._choices[chosen], self._answers[chosen], sets)

    def example_users(self, query: Histories) -> np.ndarray:
        """The users whom the prompt of one query takes as its examples, in order."""
        chosen = self.choose(self.factors.users(query), query.users)[0]
        return self.pool.users[chosen[chosen >= 0]]

    def choose(self, vectors: np.ndarray, users: np.ndarray) -> np.ndarray:
        """[queries, k] rows of the pool, by relevance and diversity; -1 where it runs out. Never a query's own user."""
        chosen = np.full((len(vectors), self.config.examples), -1)
        steps = min(self.config.examples, len(self.pool))
        for start in range(0, len(vectors) if steps else 0, QUERIES_AT_ONCE):
            rows = slice(start, start + QUERIES_AT_ONCE)
            relevance = self._similarity(normalize(torch.from_numpy(vectors[rows])))
            taken, redundancy = users[rows, None] == self.pool.users, np.full_like(relevance, -1)
            chosen[rows, 0] = _take_best(relevance, redundancy, 0.0, taken)
            for step in range(1, steps):
                np.maximum(redundancy, self._similarity(self._directions[chosen[rows, step - 1]]), out=redundancy)
                chosen[rows, step] = _take_best(relevance, redundancy, self.config.diversity, taken)
        return chosen

    def _similarity(self, directions: torch.Tensor) -> np.ndarray:
        """In torch, whose threads the caller controls."""
        return (directions @ self._directions.T).numpy()


@kernel
def _take_best(relevance: np.ndarray, redundancy: np.ndarray, diversity: float, taken: np.ndarray) -> np.ndarray:
    best = np.full(len(relevance), -1)
    for row in range(len(relevance)):
        highest = -np.inf
        for column in range(relevance.shape[1]):
            gain = (1 - diversity) * relevance[row, column] - diversity * redundancy[row, column]
            # The margin keeps rounding, which varies with the batch, from deciding between equals.
            if gain > highest + 1e-5 and not taken[row, column]:
                best[row], highest = column, gain
        if best[row] >= 0:
            taken[row, best[row]] = True
    return best


def draw_candidates(
    histories: Histories, answers: np.ndarray, n_items: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """int32 [rows, count]: the answer, then distinct negatives, uniform over unseen items; -1 where they run out."""
    return _draw_candidates(histories.offsets, histories.items, answers, n_items, count, int(rng.integers(2**62)))


@kernel
def _draw_candidates(
    offsets: np.ndarray, items: np.ndarray, answers: np.ndarray, n_items: int, count: int, key: int
) -> np.ndarray:
    candidates = np.full((len(answers), count), -1, np.int32)
    barred_in = np.full(n_items, -1)  # The latest row in which each item was ruled out.
    draws = 0
    for row in range(len(answers)):
        candidates[row, 0], barred_in[answers[row]], free = answers[row], row, n_items - 1
        for item in items[offsets[row] : offsets[row + 1]]:
            free -= barred_in[item] != row
            barred_in[item] = row
        for column in range(1, min(count, free + 1)):
            item = answers[row]
            while barred_in[item] == row:
                item = subkey(key, draws) % n_items
                draws += 1
            candidates[row, column], barred_in[item] = item, row
    return candidates
