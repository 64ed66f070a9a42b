"""`demo`: a small synthetic hobby shop whose structure a person can see in the recommendations.

A shopper takes up a hobby and buys its products roughly in the order listed, mostly from one brand, and now and then
moves on to a neighbouring hobby. Nobody buys the same item twice.
"""

import random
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
FIRST_DAY = 1_704_067_200  # 1 January 2024
DAY = 86_400


def demo_log() -> Log:
    rng = random.Random(0)
    shape = (len(HOBBIES), STEPS, len(BRANDS))
    appeal = [[[rng.random() ** 2 + 0.1 for _ in BRANDS] for _ in range(STEPS)] for _ in HOBBIES]
    events = []
    for user in range(USERS):
        time = FIRST_DAY + int(rng.random() * 300 * DAY)
        for hobby, step, brand in _purchases(rng, appeal):
            time += 60 + int(rng.random() ** 3 * 20 * DAY)
            events.append((user, (hobby * STEPS + step) * len(BRANDS) + brand, time))
    user_ids = np.array([f"u{user + 1}" for user in range(USERS)], dtype=object)
    users, items, times = np.array(events).T
    return Log.from_events(user_ids, _catalog(shape), users, items, times * SECOND, name="demo", synthetic=True)


def _purchases(rng: random.Random, appeal: list[list[list[float]]]) -> list[tuple[int, int, int]]:
    """One shopper's hobby, step and brand for each purchase."""

    def draw(weights: list[float]) -> int:
        return rng.choices(range(len(weights)), weights)[0]

    hobbies = [1 / (2 + 3 * hobby % len(HOBBIES)) for hobby in range(len(HOBBIES))]
    entries = [0.6**step for step in range(STEPS)]
    favourite, length = draw([4, 3, 2, 1]), 4 + int(rng.random() ** 2.5 * 24)
    hobby, step = draw(hobbies), draw(entries)
    bought: dict[tuple[int, int], int] = {}
    while len(bought) < length:
        impulse = rng.random() < 0.1
        at = (draw(hobbies), draw([1] * STEPS)) if impulse else (hobby, step)
        bought.setdefault(at, favourite if rng.random() < 0.6 else draw(appeal[at[0]][at[1]]))
        if not impulse:
            step += (-2, -1, 1, 2, 3)[draw([1, 1, 12, 4, 2])]
        if not 0 <= step < STEPS or rng.random() < 0.08:
            hobby = (hobby + (-1, 1)[draw([1, 3])]) % len(HOBBIES) if rng.random() < 0.7 else draw(hobbies)
            step = draw(entries)
    return [(*at, brand) for at, brand in bought.items()]


def _catalog(shape: tuple[int, int, int]) -> Catalog:
    """An item's vector is the sum of one for its hobby, its product and its brand, with noise, as text would give."""
    names = [(hobby, name) for hobby, products in HOBBIES.items() for name in products.split(", ")]
    listing = list(product(names, BRANDS))
    ids = [f"{brand} {name}".lower().replace(" ", "-") for (_, name), brand in listing]
    titles = [f"{brand} {name}" for (_, name), brand in listing]
    texts = [f"{brand} {name}. {hobby}" for (hobby, name), brand in listing]
    rng = np.random.RandomState(0)  # Unlike a Generator's, its stream is the same in every numpy release.
    parts = {(shape[0], 1, 1): 1.0, (*shape[:2], 1): 0.8, (1, 1, shape[2]): 0.5, shape: 0.4}
    vectors = np.sum([np.broadcast_to(w * rng.randn(*size, 32), (*shape, 32)) for size, w in parts.items()], axis=0)
    return Catalog(
        np.array(ids, object),
        np.array(titles, object),
        np.array(texts, object),
        vectors.reshape(len(ids), -1).astype(np.float32),
    )
