"""`demo`: a small synthetic hobby shop whose structure a person can see in the recommendations.

A shopper takes up a hobby in its season, and over several visits buys its products roughly in the order listed, mostly
from one brand, now and then moving on to a neighbouring hobby. Some purchases follow a view or a cart, and some follow
the fashion of the month. Nobody buys the same item twice. The log covers 2024.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from priorrec.data.catalog import Catalog
from priorrec.data.clock import SECOND
from priorrec.data.log import Log

HOBBIES = {
    "Coffee": "espresso machine, coffee grinder, coffee beans, tamper, milk jug, "
    "espresso cups, knock box, coffee scale, descaler, travel mug",
    "Baking": "stand mixer, mixing bowls, bread flour, proving basket, dough scraper, "
    "loaf tin, cooling rack, bread knife, cake stand, piping set",
    "Gardening": "raised bed, potting soil, tomato seeds, trowel, watering can, "
    "plant food, trellis, pruning shears, harvest basket, compost bin",
    "Painting": "sketchbook, pencil set, watercolours, brush set, palette, easel, canvas, oil paints, varnish, frame",
    "Photography": "camera, memory card, camera bag, spare battery, tripod, "
    "portrait lens, lens filter, flash, photo printer, photo album",
    "Camping": "tent, sleeping bag, sleeping mat, camp stove, gas canister, "
    "cook set, lantern, camp chair, cool box, hammock",
    "Cycling": "road bike, helmet, bike lock, bike lights, floor pump, "
    "inner tubes, chain oil, padded shorts, bike computer, panniers",
    "Running": "running shoes, running socks, running shorts, water flask, sports watch, "
    "rain jacket, head torch, energy gels, foam roller, race belt",
    "Guitar": "electric guitar, amplifier, guitar cable, tuner, plectrums, "
    "guitar strap, capo, spare strings, delay pedal, gig bag",
    "Vinyl": "turntable, phono preamp, speakers, speaker wire, jazz record, "
    "record brush, inner sleeves, record crate, stylus, headphones",
}
BRANDS = ("Alder", "Brisk", "Corvid", "Dunmore")
STEPS = 10
USERS = 2000
SHAPE = (len(HOBBIES), STEPS, len(BRANDS))
EVENT_TYPES = ("view", "cart", "purchase")
VIEW, CART, PURCHASE = range(3)

FIRST_DAY = 1_704_067_200  # 1 January 2024
DAY = 86_400
DAYS = 366
PEAK_DAYS = (320, 345, 100, 40, 200, 170, 130, 5, 260, 290)  # When most people take up each hobby.
SEASON_DAYS, FASHION_DAYS, PAUSE_DAYS = 35, 30, 12
MONTHS = DAYS // FASHION_DAYS + 1

HOBBY_SHARES = [1 / (2 + 3 * hobby % len(HOBBIES)) for hobby in range(len(HOBBIES))]
ENTRY_SHARES = [0.6**step for step in range(STEPS)]
BRAND_SHARES = [4, 3, 2, 1]
STRIDE_SHARES = {-2: 1, -1: 1, 1: 12, 2: 4, 3: 2}
CHANCES = {
    "in season": 0.6,
    "impulse": 0.12,
    "impulse follows fashion": 0.5,
    "favourite brand": 0.6,
    "changes hobby": 0.08,
    "neighbouring hobby": 0.7,
    "leaves until another day": 0.55,
    "looks before leaving": 0.25,
    "compares a brand": 0.12,
    "views first": 0.15,
    "uses the cart": 0.08,
}

Item = tuple[int, int, int]  # Hobby, step and brand.


class _Dice(random.Random):
    def draw(self, weights: list[float] | list[int]) -> int:
        return self.choices(range(len(weights)), weights)[0]

    def says(self, chance: str) -> bool:
        return self.random() < CHANCES[chance]


def demo_log() -> Log:
    dice = _Dice(0)
    appeal = np.array([dice.random() ** 2 + 0.1 for _ in np.ndindex(SHAPE)]).reshape(SHAPE).tolist()
    fashions = [(dice.draw(HOBBY_SHARES), dice.draw([1] * STEPS), dice.draw(BRAND_SHARES)) for _ in range(MONTHS)]
    events = [
        (user, (hobby * STEPS + step) * len(BRANDS) + brand, (FIRST_DAY + second) * SECOND, kind)
        for user in range(USERS)
        for (hobby, step, brand), second, kind in _shopper(dice, appeal, fashions)
    ]
    user_ids = np.array([f"u{user + 1}" for user in range(USERS)], dtype=object)
    users, items, times, types = np.array(events).T
    log = Log.from_events(user_ids, _catalog(), users, items, times, types, name="demo", event_types=EVENT_TYPES)
    return replace(log, synthetic=True).with_target()


def _shopper(dice: _Dice, appeal: list[list[list[float]]], fashions: list[Item]) -> Iterator[tuple[Item, int, int]]:
    """The item, the second of the year and the type of each event."""
    first_hobby, favourite = dice.draw(HOBBY_SHARES), dice.draw(BRAND_SHARES)
    in_season = PEAK_DAYS[first_hobby] + SEASON_DAYS * 2 * (dice.random() + dice.random() - 1)
    now = int((in_season if dice.says("in season") else dice.random() * DAYS) % (DAYS - 1) * DAY)
    path, wanted = _path(dice, first_hobby), 4 + int(dice.random() ** 2.5 * 24)
    bought: set[tuple[int, int]] = set()
    while len(bought) < wanted:
        impulse = dice.says("impulse")
        hobby, step = (dice.draw(HOBBY_SHARES), dice.draw([1] * STEPS)) if impulse else next(path)
        item = (hobby, step, favourite if dice.says("favourite brand") else dice.draw(appeal[hobby][step]))
        if impulse and dice.says("impulse follows fashion"):
            item = fashions[now // (FASHION_DAYS * DAY)]
        if item[:2] in bought:
            continue
        if bought and dice.says("leaves until another day"):
            if dice.says("looks before leaving"):
                yield item, now + 30, VIEW
            now += DAY // 2 + int(dice.random() ** 2 * 3 * PAUSE_DAYS * DAY)
        rival = (*item[:2], (item[2] + 1 + dice.draw([1, 1, 1])) % len(BRANDS))
        steps = [(rival, VIEW, "compares a brand"), (item, VIEW, "views first"), (item, CART, "uses the cart")]
        for met, kind in [*((met, kind) for met, kind, chance in steps if dice.says(chance)), (item, PURCHASE)]:
            now += 40 + int(dice.random() * 200)
            if now >= DAYS * DAY:
                return
            yield met, now, kind
        bought.add(item[:2])


def _path(dice: _Dice, hobby: int) -> Iterator[tuple[int, int]]:
    """The hobby and the step of each product that a shopper plans to buy."""
    step = dice.draw(ENTRY_SHARES)
    while True:
        yield hobby, step
        step += list(STRIDE_SHARES)[dice.draw(list(STRIDE_SHARES.values()))]
        if not 0 <= step < STEPS or dice.says("changes hobby"):
            neighbour = (hobby + (-1, 1)[dice.draw([1, 3])]) % len(HOBBIES)
            hobby = neighbour if dice.says("neighbouring hobby") else dice.draw(HOBBY_SHARES)
            step = dice.draw(ENTRY_SHARES)


def _catalog() -> Catalog:
    """An item's vector is the sum of one for its hobby, its product and its brand, with noise, as text would give."""
    names = [(hobby, name) for hobby, products in HOBBIES.items() for name in products.split(", ")]
    listing = list(product(names, BRANDS))
    ids = [f"{brand} {name}".lower().replace(" ", "-") for (_, name), brand in listing]
    titles = [f"{brand} {name}" for (_, name), brand in listing]
    texts = [f"{brand} {name}. {hobby}" for (hobby, name), brand in listing]
    rng = np.random.RandomState(0)  # Unlike a Generator's, its stream is the same in every numpy release.
    parts = {(SHAPE[0], 1, 1): 1.0, (*SHAPE[:2], 1): 0.8, (1, 1, SHAPE[2]): 0.5, SHAPE: 0.4}
    vectors = np.sum([np.broadcast_to(w * rng.randn(*size, 32), (*SHAPE, 32)) for size, w in parts.items()], axis=0)
    return Catalog(
        np.array(ids, object),
        np.array(titles, object),
        np.array(texts, object),
        vectors.reshape(len(ids), -1).astype(np.float32),
        attributes={
            "brand": np.array([brand for _, brand in listing], object),
            "category": np.array([hobby for (hobby, _), _ in listing], object),
        },
    )
