"""The names and order of everything the network sees. A checkpoint or fitted model is tied to this order."""

import numpy as np

from priorrec.registry import choose

NEIGHBOURS = 256  # Kept for each item.
RECENT = 60  # History items that a query reads.
SHORTLIST = 128

# Item-to-item channels, by group. docs/evidence-pfn.md defines them.
BEHAVIOUR_CHANNELS = {
    "next": "order",
    "previous": "order",
    "follows": "order",
    "precedes": "order",
    "together": "together",
    "same visit": "together",
    "follows, scaled": "order",
    "precedes, scaled": "order",
    "together, scaled": "together",
    "two steps near": "hops",
    "two steps together": "hops",
    "two steps ahead": "hops",
    "shared company": "hops",
    "three steps": "hops",
    "spectral": "spectral",
    "ridge ahead": "ridge",
}
TEXT_CHANNELS = ("rank", "one side", "both sides", "ahead", "alike", "near copy", "mixed alike", "mapped alike")
POOLS = ("last", "fast decay", "slow decay", "by time", "mean", "max")
BRIEF_POOLS = ("last", "slow decay", "mean")
SPECTRAL_SPACES = ("coarse", "medium", "spectral", "onward", "drift")
TEXT_SPACES = ("text", "mixed text", "mapped text")

# The query is told these of its last item, and their mean over its history.
PROFILE_FEATURES = ("events", "relative events", "user length", "user mainstream", "coherence", "continues a visit")
ITEM_FEATURES = (
    *PROFILE_FEATURES,
    *("inside a visit", "ends", "end rate", "start rate", "net flow", "repeat rate"),
    *("slow trend", "trend", "fast trend"),
    *(f"neighbours' {name}" for name in ("user length", "net flow", "end rate", "trend")),
)
LISTING_FEATURES = ("after", "surely after", "from last", "from usual", "place", "certainty", "last place")
SEEN_FEATURES = ("seen", "times seen", "recency", "is last")
PEER_FEATURES = ("votes", "votes after", "votes before", "closest", "share")
QUERY_FEATURES = (
    *("length", "visit size", "own repeats", "focus", "loyalty"),
    *(f"{pool} item: {name}" for pool in ("last", "mean") for name in PROFILE_FEATURES),
)
LOG_FEATURES = (
    *("has text", "has times", "asked later", "mean length", "density", "catalogue", "repeats", "stays", "ties"),
    *("listing agreement", "locality", "direction", "lift", "early fading", "late fading", "rare items"),
    *("text likeness", "lasting text likeness"),
)

# Each block is (feature name, group). Text comes last, so a log without it simply has fewer features.
BLOCKS = {
    "behaviour": [(f"{name}: {pool}", group) for pool in POOLS for name, group in BEHAVIOUR_CHANNELS.items()],
    **{space: [(f"{space} cosine: {pool}", "spectral") for pool in BRIEF_POOLS] for space in SPECTRAL_SPACES},
    "listing": [(f"listing: {name}", "listing") for name in LISTING_FEATURES],
    "ridge": [(f"ridge: {pool}", "ridge") for pool in (*BRIEF_POOLS, "in block")],
    "peers": [(f"peers: {name}", "peers") for name in PEER_FEATURES],
    "seen": [(name, "repeats") for name in SEEN_FEATURES],
    "item": [(name, "popularity") for name in ITEM_FEATURES],
    "context": [(name, "context") for name in (*QUERY_FEATURES, *LOG_FEATURES)],
    "text channels": [(f"text {name}: {pool}", "text") for pool in POOLS for name in TEXT_CHANNELS],
    **{space: [(f"{space} cosine: {pool}", "text") for pool in BRIEF_POOLS] for space in TEXT_SPACES},
}
FEATURE_NAMES, FEATURE_GROUPS = zip(*(feature for block in BLOCKS.values() for feature in block), strict=True)
START = {name: FEATURE_NAMES.index(block[0][0]) for name, block in BLOCKS.items()}
CHANNEL_GROUPS = tuple(group for group in dict.fromkeys(FEATURE_GROUPS) if group != "context")


def feature_count(has_text: bool) -> int:
    return len(FEATURE_NAMES) if has_text else START["text channels"]


def features_of(groups: str) -> np.ndarray:
    """bool [features]: those in the comma-separated channel groups."""
    known = dict(zip(CHANNEL_GROUPS, CHANNEL_GROUPS, strict=True))
    named = [choose(known, name.strip(), "channel group") for name in groups.split(",") if name.strip()]
    return np.isin(FEATURE_GROUPS, named)
