"""The behaviour prior: synthetic shops, libraries and sites, broad enough that real logs look like one of them."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from priorrec.config import setting
from priorrec.data.clock import SECOND
from priorrec.data.histories import Histories
from priorrec.data.log import Log
from priorrec.priors.behaviour_catalog import MACRO, MICRO, Items, draw_catalog, draw_vectors, log_uniform
from priorrec.priors.behaviour_users import POPULARITY, Habits, simulate_users
from priorrec.priors.world import Prior, World

KINDS = {"purchases": 0.41, "long histories": 0.22, "baskets": 0.12, "sessions": 0.16, "paths": 0.09}
LONGEST_HISTORY = 600


@dataclass(frozen=True, kw_only=True)
class BehaviourPrior(Prior):
    """What is not set here, such as how much each level of the catalogue matters, is drawn from the seed."""

    n_items: int = setting(3000, 20, 1_000_000)
    n_users: int = setting(6000, 10, 5_000_000)
    min_length: int = setting(4, 1, 30)
    extra_length: float = setting(5.0, 0.5, 120)  # The mean number of events beyond `min_length`.
    popularity_spread: float = setting(0.8, 0, 2.5)  # The standard deviation of log popularity.
    focus: float = setting(0.5, 0.02, 0.98)  # The share of related steps that stay in a small group.
    # Where the next item comes from, as relative weights.
    from_last: float = setting(0.5, 0, 1)
    from_earlier: float = setting(0.4, 0, 1)
    from_taste: float = setting(0.3, 0, 1)
    from_peer: float = setting(0.05, 0, 1)
    from_popularity: float = setting(0.15, 0.001, 1)
    link_share: float = setting(0.15, 0, 1)  # Steps along fixed links between items.
    series_share: float = setting(0.02, 0, 1)  # Steps to the next item of a family.
    repeat_share: float = setting(0.0, 0, 0.9)
    era_pull: float = setting(4.0, 0, 30)  # How strongly users keep to the items of their time.
    same_visit: float = setting(0.45, 0, 1)  # The chance that an event shares the visit of the one before.
    visit_order: Literal["chosen", "catalogue", "shuffled"] = "catalogue"
    clock: Literal["none", "visit", "event"] = "visit"  # What has a timestamp of its own.
    min_item_events: int = setting(0, 0, 10)  # Rarer items are left out, as in most published logs.
    text: bool = False

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        def between(low: float, high: float) -> float:
            return log_uniform(rng, low, high)

        def sometimes(chance: float, value: float) -> float:
            return value if rng.random() < chance else 0.0

        def one_of(**chances: float) -> str:
            return str(rng.choice(list(chances), p=list(chances.values())))

        settings: dict[str, Any] = {
            "n_items": int(between(2000, 14_000)),
            "min_length": int(rng.integers(3, 6)),
            "extra_length": between(1.5, 9),
            "popularity_spread": rng.uniform(0.4, 1.5),
            "focus": rng.uniform(0.35, 0.97),
            "from_last": between(0.15, 1),
            "from_earlier": between(0.15, 1),
            "from_taste": between(0.1, 1),
            "from_peer": sometimes(0.4, between(0.01, 0.15)),
            "from_popularity": between(0.015, 0.4),
            "link_share": between(0.04, 0.5),
            "series_share": sometimes(0.4, between(0.01, 0.3)),
            "repeat_share": sometimes(0.2, between(0.03, 0.5)),
            "era_pull": sometimes(0.75, between(1, 25)),
            "same_visit": rng.uniform(0.1, 0.75),
            "visit_order": one_of(catalogue=0.6, shuffled=0.2, chosen=0.2),
            "clock": one_of(visit=0.6, event=0.1, none=0.3),
            "min_item_events": 5 if rng.random() < 0.5 else 0,
            "text": bool(rng.random() < 0.55),
        }
        kind, events_per_item = one_of(**KINDS), between(6, 26)
        if kind == "long histories":
            settings |= {"n_items": int(between(1200, 5500)), "min_length": int(between(4, 20))}
            settings |= {
                "extra_length": between(12, 70),
                "from_earlier": between(0.3, 1),
                "from_last": between(0.04, 0.8),
            }
            settings |= {"popularity_spread": rng.uniform(0.5, 1.7), "clock": one_of(visit=0.3, event=0.2, none=0.5)}
            settings |= {"same_visit": 1 - between(0.02, 0.8), "focus": rng.uniform(0.35, 0.95)}
            settings |= {"from_peer": sometimes(0.7, between(0.03, 0.5)), "link_share": between(0.08, 0.6)}
            events_per_item = between(8, 70)
        elif kind == "baskets":
            settings |= {"n_items": int(between(800, 3000)), "extra_length": between(4, 35), "same_visit": 1.0}
            settings |= {"visit_order": one_of(shuffled=0.8, catalogue=0.1, chosen=0.1), "focus": rng.uniform(0.4, 0.9)}
            settings |= {
                "repeat_share": 0.0,
                "from_peer": between(0.03, 0.6),
                "link_share": between(0.08, 0.6),
                "popularity_spread": rng.uniform(0.7, 1.5),
            }
            events_per_item = between(25, 160)
        elif kind == "sessions":
            settings |= {"min_length": 2, "extra_length": between(1, 7), "focus": 1 - between(0.02, 0.5)}
            settings |= {"repeat_share": sometimes(0.75, between(0.05, 0.5)), "from_popularity": between(0.002, 0.1)}
            settings |= {"from_taste": between(0.02, 0.5), "from_earlier": between(0.3, 1)}
            settings |= {
                "same_visit": rng.uniform(0.7, 1),
                "visit_order": "chosen",
                "clock": one_of(event=0.5, none=0.5),
            }
        elif kind == "paths":  # Courses, menus, episodes: few items, taken in a fairly fixed order.
            settings |= {"n_items": int(between(100, 1500)), "extra_length": between(2, 30), "from_last": 1.0}
            settings |= {name: between(0.01, 0.4) for name in ("from_earlier", "from_taste", "from_popularity")}
            settings |= {"link_share": rng.uniform(0.2, 0.95), "series_share": sometimes(0.5, rng.uniform(0.1, 0.9))}
            settings |= {"visit_order": "chosen", "repeat_share": sometimes(0.3, between(0.03, 0.3))}
            events_per_item = between(10, 150)
        if rng.random() < 0.15:  # A young or unfiltered log.
            settings |= {"min_length": int(rng.integers(1, settings["min_length"] + 1)), "min_item_events": 0}
            settings |= {"n_items": int(settings["n_items"] * between(0.3, 1))}
            events_per_item *= between(0.1, 0.5)
        mean_length = settings["min_length"] + settings["extra_length"]
        return cls(n_users=int(np.clip(settings["n_items"] * events_per_item / mean_length, 300, 30_000)), **settings)

    def sample(self, seed: int = 0) -> World:
        rng = np.random.default_rng(seed)
        catalog = draw_catalog(rng, self.n_items, self.popularity_spread, self.focus)
        lengths, habits = self._draw_users(rng, catalog)
        items, visits, times = simulate_users(catalog, habits, lengths, int(rng.integers(2**31)))
        if self.visit_order != "chosen":
            keys = catalog.listing[items] if self.visit_order == "catalogue" else rng.random(len(items))
            items = items[np.argsort(visits + keys * 0.99, kind="stable")]
        histories = Histories.from_lengths(lengths, items, times if self.clock != "none" else None)
        if self.clock == "event":
            seconds = np.cumsum(np.ceil(rng.lognormal(3.5, 1, len(items)))).astype(np.int64)
            since_start = seconds - np.repeat(seconds[histories.offsets[:-1]], lengths)
            histories = Histories.from_lengths(lengths, items, times + since_start * SECOND)
        counts = np.bincount(items, minlength=self.n_items)
        kept = counts >= min(self.min_item_events, np.median(counts))
        vectors = draw_vectors(rng, catalog)[kept] if self.text else None
        histories = histories.renumber(np.where(kept, np.cumsum(kept) - 1, -1))
        log = Log.from_world(histories, int(kept.sum()), "behaviour prior", vectors).with_histories(histories)
        return World(log, catalog.groups[MICRO][kept], catalog.groups[MACRO][kept])

    def _draw_users(self, rng: np.random.Generator, catalog: Items) -> tuple[np.ndarray, Habits]:
        """Each user's length and habits. Both vary with the user's part of the catalogue, and with each other."""
        popularity = np.exp(catalog.log_popularity)
        homes = rng.choice(self.n_items, self.n_users, p=popularity / popularity.sum())
        community = catalog.groups[MACRO][homes]

        def by_user(low: float, high: float, *shape: int) -> np.ndarray:
            return rng.normal(0, rng.uniform(low, high), (self.n_users, *shape))

        def by_community(widest: float, *shape: int) -> np.ndarray:
            return rng.normal(0, rng.uniform(0, widest), (community.max() + 1, *shape))[community]

        activity = by_user(0.6, 1.5) + by_community(0.7) + rng.uniform(0, 1.5) * catalog.topical[homes]
        activity -= activity.mean()
        extra = self.extra_length * np.exp(activity) / np.exp(activity).mean()
        longest = max(min(LONGEST_HISTORY, self.n_items // 3), 2)
        sources = np.array([self.from_last, self.from_earlier, self.from_taste, self.from_peer, self.from_popularity])
        sources = sources * np.exp(by_user(0.2, 1.6, len(sources)) + by_community(1, len(sources)))
        sources[:, POPULARITY] *= np.exp(rng.uniform(0, 0.8) * activity)  # Heavy users roam.
        staying = by_user(0.7, 1) + by_community(1) + rng.uniform(0, 0.5) * activity
        lengths = np.minimum(self.min_length + np.round(extra), longest).astype(np.int64)
        staying -= np.average(staying, weights=lengths)
        return lengths, Habits(
            sources=sources,
            homes=homes,
            likings=by_user(0, 0.7) - rng.uniform(-0.1, 0.5) * activity,
            same_visit=self.same_visit + staying * min(0.25, 1 - self.same_visit),
            link_share=self.link_share,
            series_share=self.series_share,
            repeat_share=self.repeat_share,
            era_pull=self.era_pull,
            stickiness=rng.uniform(0, 0.6),
            reach=log_uniform(rng, 1.5, 6 + 2 * self.extra_length),
            forgetting=rng.uniform(0, 0.8),
            span=rng.uniform(0.1, 0.9),
            tastes=int(rng.integers(1, 6)),
            imitation=rng.uniform(0.15, 0.8),
            lasting=rng.uniform(0.2, 1.2),
            loyalty=rng.uniform(0.4, 1),
            immediate_repeats=rng.uniform(0, 0.8),
        )
