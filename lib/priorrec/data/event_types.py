"""What the names of event types mean: how strong a sign of interest each is, and which ones to predict."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum

import numpy as np

from priorrec.errors import InputError

ALL = "all"
MOST_TYPES = 127
# A type is too rare to be the only target when it has neither this share of the events nor this many.
ENOUGH_SHARE, ENOUGH_EVENTS = 0.01, 500


class Strength(IntEnum):
    NEGATIVE = 0
    SHOWN = 1
    VIEW = 2
    OTHER = 3
    LIKE = 4
    CART = 5
    CHECKOUT = 6
    PURCHASE = 7


# The first entry with a word in the name counts: `remove_from_cart` is no cart, and `view_cart` no addition to one.
_WORDS = {
    Strength.NEGATIVE: r"remov\w*|delet\w*|dislik\w*|un(lik|follow|fav|subscri|sav|star|bookmark)\w*|returns?|returned"
    r"|refund\w*|cancel\w*|void\w*|fail\w*|declined|rejected|chargeback|thumbs? ?down|down ?vot\w*|skip\w*|hide|hidden"
    r"|hate|blocked|dismiss\w*|not ?interested|swipe left",
    Strength.SHOWN: r"impressions?|shown|exposures?|exposed|view (item list|promotion)|list viewed",
    Strength.VIEW: r"\w*view(s|ed)?(?<!review)(?<!reviews)(?<!reviewed)|view(item|content|product)|click\w*|pv|brows\w*"
    r"|detail\w*|visit\w*|open(s|ed)?|select\w*",
    Strength.CHECKOUT: r"(begin|start\w*|initiate\w*) ?(checkout|order)|checkout ?(start|step)\w*|payment info",
    Strength.CART: r"\w*carts?|\w*basket|bag|atc",
    Strength.PURCHASE: r"purchas\w*|buys?|bought|order(s|ed)?|transactions?|sales?|sold|paid|conversions?"
    r"|booking|booked|checkout complet\w*|complet\w* ?(checkout|payment)",
    Strength.LIKE: r"like[sd]?|lov(e|ed)|fav\w*|bookmark\w*|\w*wish\w*|sav(e|ed)|collect|follow\w*|comment\w*"
    r"|shar(e|ed)|rat(e|ed|ing)|review\w*|thumbs? ?up|up ?vot\w*",
}


def strength(name: str) -> Strength:
    words = " ".join(re.findall(r"[^\W_]+", type_name(name)))
    found = (level for level, pattern in _WORDS.items() if re.search(rf"\b({pattern})\b", words))
    return next(found, Strength.CHECKOUT if words == "checkout" else Strength.OTHER)


def type_name(text: str) -> str:
    """`addToCart`, `Add To Cart` and `ADD TO CART` are all `add to cart`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return " ".join(words.casefold().split()).rstrip(".") or text


def weakest_first(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names), key=lambda name: (strength(name), name)))


def strength_ranks(names: Sequence[str]) -> np.ndarray:
    """Each type's place from the weakest. That is its position, unless an update appended it."""
    return np.array([weakest_first(names).index(name) for name in names], np.int8)


def default_target(counts: Mapping[str, int]) -> tuple[str, ...]:
    """Purchases; with checkouts and carts if they are too rare alone; else every sign of interest."""
    interest = [name for name in counts if strength(name) > Strength.SHOWN] or list(counts)
    enough = min(ENOUGH_EVENTS, ENOUGH_SHARE * sum(counts.values()))
    if any(strength(name) == Strength.PURCHASE for name in counts):
        for least in (Strength.PURCHASE, Strength.CART):
            strong = [name for name in counts if strength(name) >= least]
            if sum(counts[name] for name in strong) >= enough:
                return weakest_first(strong)
    return weakest_first(interest)


def named_target(target: str | Iterable[str], names: Sequence[str]) -> tuple[str, ...]:
    """The types that a user asked for. "purchase" and "cart" also stand for a log's own words for them."""
    if isinstance(target, str):
        target = [target] if type_name(target) in names else target.split(",")
    found: list[str] = []
    for asked in (type_name(text) for text in map(str, target)):
        same = [name for name in names if name == asked]
        if not same and asked in ("purchase", "cart"):
            same = [name for name in names if strength(name) == strength(asked)]
        if not same and asked != ALL:
            if not names:
                raise InputError(f"The log has no event types, so '{asked}' cannot be the target. Set --type-col.")
            raise InputError(f"The log has no events of type '{asked}'. Set --target to {', '.join(names)} or {ALL}.")
        found += same or names
    if names and not found:
        raise InputError(f"The target is empty. Set it to {', '.join(names)} or {ALL}.")
    return weakest_first(found)


def nearest_type(name: str, known: Sequence[str]) -> int:
    """The position of the type in `known`, or else of the one that is most like it in strength."""
    if name in known:
        return known.index(name)
    return min(range(len(known)), key=lambda at: abs(strength(known[at]) - strength(name)))
