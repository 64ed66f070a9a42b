"""The time zone at the end of a date that is written as text."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from priorrec.data.clock import HOUR, MINUTE
from priorrec.data.readers.cells import encode, positions_of
from priorrec.errors import InputError

OFFSET = r"(?:GMT|UTC)?([+-])(\d\d?):?(\d\d)?"
# Twitter puts the year after the zone. JavaScript, Java and Go repeat an offset as a name, which adds nothing.
ZONED = (
    r"(?i)^(?P<local>.*?\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M\b)?) ?"
    r"(?P<zone>(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|[A-Z]{1,5})?(?:\[.*\]| \(.*\)| [A-Z]{2,5})?(?P<year> \d{4})?$"
)
HOURS_AHEAD = {
    **{"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "BST": 1, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2},
    **{"EET": 2, "EEST": 3, "MSK": 3, "SAST": 2, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "NZST": 12, "NZDT": 13},
    **{"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "HST": -10, "AKST": -9, "AKDT": -8},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}


def split_zones(texts: pa.ChunkedArray, name: str) -> tuple[pa.ChunkedArray, np.ndarray, str]:
    """The dates without their zones, how many microseconds each is ahead of UTC, and a remark on any assumption."""
    parts = pc.extract_regex(texts, ZONED)
    local, zone, year = (pc.struct_field(parts, field) for field in ("local", "zone", "year"))
    texts = pc.coalesce(pc.binary_join_element_wise(local, year, pa.scalar("", local.type)), texts)
    zones = encode(pc.utf8_upper(zone.fill_null("")))
    found = zones.dictionary.to_pylist()
    # CST is also China's and Cuba's, so it takes another American zone to settle it.
    known = HOURS_AHEAD | {"": 0} | ({"CST": -6} if {"CDT", "EST", "MST", "PST"} & set(found) else {})
    unknown = [zone for zone in found if zone not in known and not re.fullmatch(OFFSET, zone)]
    if unknown and len(found) > 1:
        raise InputError(
            f"Column '{name}' mixes time zones, and '{unknown[0]}' does not name one for certain. "
            "Replace it by its offset, as in +0530, or export the times in UTC."
        )
    if unknown:
        return texts, np.zeros(len(texts), np.int64), f" ({unknown[0]} taken as UTC, which gives the same order)"
    ahead = np.array([int(known[zone] * HOUR) if zone in known else _offset(zone) for zone in found])
    return texts, ahead[positions_of(zones)], ""


def _offset(zone: str) -> int:
    sign, hours, minutes = re.findall(r"([+-])(\d\d?)(?::?(\d\d))?$", zone)[0]
    return int(sign + "1") * (int(hours) * HOUR + int(minutes or 0) * MINUTE)
