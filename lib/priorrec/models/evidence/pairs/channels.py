"""The channels of the neighbour table, in the order that it stores them."""

NEIGHBOURS = 256  # Kept for each item.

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
