"""What people call their columns. Within a role, earlier names win."""

import re
from collections.abc import Iterable, Sequence


def _with_suffixes(stems: str, suffixes: str = "id no number code key uuid idx _") -> list[str]:
    return [stem + suffix.strip("_") for stem in stems.split() for suffix in suffixes.split()]


PERSON = [
    *_with_suffixes("user customer reviewer visitor client member account buyer shopper cust"),
    *("uid", "username", "customername", "customeremail", "email"),
    *("userpseudoid", "anonymousid"),  # A browser, in web analytics.
]
VISIT = _with_suffixes("session usersession invoice order basket cart transaction receipt visit playlist")
ITEM_LIST = ["items", "itemids"]
ITEM = [
    "parentasin",  # Amazon 2023 describes the parent, not each size and colour.
    *_with_suffixes("item product movie stock article sku business", "id no number code key uuid idx sku"),
    *("asin", "sku", "lineitemsku", "isbn", "iid"),
    *_with_suffixes("track song artist book video game app content anime recipe", "id"),
    *("item", "product", "movie", "article", *ITEM_LIST),
]
ITEM_NAME = ["itemname", "productname", "itemdescription", "lineitemname"]  # Ids, in a log that has no others.
EARLIER_ITEMS = ["itemidlist"]
TIME = [
    *("timestamp", "unixreviewtime", "ts", "datetime", "tdat"),
    *_with_suffixes("event invoice order purchase transaction", "timestamp datetime date time"),
    *("purchasedat", "orderedat", "viewedat"),
    "createdat",  # Beside any of those, it may be the day on which the customer or the product was created.
    *("date", "time"),
]
CLOCK = ["time", "timeofday", "eventtime", "invoicetime", "ordertime", "purchasetime", "transactiontime", "timeframe"]
RATING = ["rating", "overall", "stars", "bookrating", "score"]
QUANTITY = ["quantity", "qty", "lineitemquantity", "orderquantity", "quantityordered"]

TITLE = ["title", "movietitle", "booktitle", "producttitle", "itemtitle", "name", *ITEM_NAME]
TEXT = ["text", "description", "productdescription"]
BRAND = ["brand", "brandname", "store", "manufacturer"]
CATEGORIES = ["categories", "category", "productcategory", "genres", "genre", "class", "maincategory", "maincat"]
VECTOR = ["vector", "embedding", "embeddings", "emb"]
ROW_ID = ["id"]

KNOWN = frozenset(
    PERSON + VISIT + ITEM + EARLIER_ITEMS + TIME + RATING + QUANTITY + TITLE + TEXT + BRAND + CATEGORIES + ROW_ID
) | frozenset(VECTOR)


def plain(name: str) -> str:
    """`Customer ID`, `customerId` and RecBole's `customer_id:token` are all `customerid`."""
    return re.sub(r":(token|float)(_seq)?\s*$|[\W_]", "", name.casefold())


def matching(columns: Sequence[str], role: Iterable[str]) -> list[str]:
    """The columns that go by one of a role's names, the likeliest first."""
    by_plain_name = {plain(column): column for column in reversed(columns)}
    return [by_plain_name[name] for name in dict.fromkeys(role) if name in by_plain_name]
