"""Events that are not one to a row of one file, columns that mislead, and files that are no log."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from data_support import histories, write
from priorrec import InputError, read_log
from priorrec.data.reading import reading_remarks

ROWS = [["1", "5", 10, "view"], ["1", "6", 20, "cart"], ["2", "007", 30, "order"]]
FLAT = pd.DataFrame(ROWS, columns=["user_id", "item_id", "timestamp", "event_type"])


def events_of(user):
    return [{"aid": item, "ts": time, "type": kind} for owner, item, time, kind in ROWS if owner == user]


NESTED = {
    "list": [{"session": user, "ts": 0, "events": events_of(user)} for user in "123"],
    "records": [{"user": {"id": u}, "item": {"id": i}, "context": {"ts": t}, "event": k} for u, i, t, k in ROWS],
    "orders": [
        {"id": "o", "customer": {"id": u}, "created_at": t, "event": k, "data": {"lines": [{"id": "l", "sku": i}]}}
        for u, i, t, k in ROWS
    ],
}


@pytest.mark.parametrize("name", NESTED)
def test_events_inside_records(name):
    records = NESTED[name]
    for source in (write("log.jsonl", "\n".join(map(json.dumps, records))), pa.Table.from_pylist(records)):
        assert read_log(source).to_frame().to_numpy().tolist() == ROWS


def test_a_folder_of_parts():
    FLAT.to_parquet("by_type", partition_cols=["event_type"])
    for folder in ("spark", "text"):
        Path(folder).mkdir()
        write(f"{folder}/_SUCCESS", "")
        write(f"{folder}/.part-0.crc", "x")
    for at, part in enumerate((FLAT[:1], FLAT[:0], FLAT[1:])):
        part.to_parquet(f"spark/part-{at}.snappy.parquet", index=False)
        part.to_csv(f"text/part-{at}.csv.gz", index=False)
    for folder in ("by_type", "spark", "text"):
        assert read_log(folder).sha256 == read_log(FLAT).sha256
    FLAT[["item_id"]].to_parquet("spark/products.parquet")
    with pytest.raises(InputError, match="different columns"):
        read_log("spark")
    Path("by_type/_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta table"):
        read_log("by_type")
    write("text/notes.txt", "x")
    with pytest.raises(InputError, match="is a folder"):
        read_log("text")


@pytest.mark.parametrize("separator", " ,;|")
def test_several_items_in_a_cell_are_split_when_asked_and_never_taken_for_one(separator):
    baskets = [["N1", "N22", "N3"], ["N22", "N3"], ["N4"]]
    frame = pd.DataFrame({"user": list("uvw"), "history": [separator.join(basket) for basket in baskets]})
    with pytest.raises(InputError, match=rf"--item-separator '\{separator}'"):
        read_log(frame, item_col="history")
    assert list(histories(read_log(frame, item_col="history", item_separator=separator)).values()) == baskets
    assert read_log(frame, item_col="history", item_separator="none").n_items == 3


def test_baskets_of_words_are_told_from_names_with_commas_or_spaces():
    with pytest.raises(InputError, match="--item-separator"):
        read_log(pd.DataFrame({"user": "u", "product": ["milk,eggs", "eggs,tea,milk", "tea,milk"]}))
    for items in (["shirt, red", "shirt, blue", "cap, red"], ["Mug tree", "Blue Mug", "Model 3"], ["1,234", "A"]):
        assert histories(read_log(pd.DataFrame({"user": "u", "product": items}))) == {"u": items}


def test_an_item_column_that_most_rows_leave_empty_gives_way_or_is_asked_about():
    frame = pd.DataFrame({"user": "u", "sku": ["", "S1", ""]})
    assert histories(read_log(frame.assign(product_name=list("abc")))) == {"u": list("abc")}
    unset = ["(not set)", "x", "(not set)"]
    assert histories(read_log(frame.assign(item_id=unset, item_name=unset))) == {"u": ["x"]}
    with pytest.raises(InputError, match="Set --item-col to 'Description', or to 'sku'"):
        read_log(frame.assign(Description=list("abc")))
    assert histories(read_log(frame.assign(product_name=list("abc")), item_col="sku")) == {"u": ["S1"]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("letter.txt", "Dear Sam\nthank you for the 2 mugs\nKind regards\n"),
        ("letter.txt", "Dear Sam,\n\nThank you for the mugs.\nKind regards\n"),
        ("notes.txt", "hello world\ngood morning\n"),
        ("orders.xlsx", "this is not a workbook"),
        ("orders.xlsx", "1 2 3"),
        ("page.csv", "<h1>404 Not Found</h1>\n"),
    ],
)
def test_text_that_is_no_log(name, text):
    with pytest.raises(InputError, match=r"not a log|no header"):
        read_log(write(name, text))


@pytest.mark.parametrize(
    ("encoding", "items"),
    [
        ("cp1250", ["Żółty ręcznik kąpielowy", "Łyżka do zupy"]),
        ("cp1254", ["Çay bardağı", "Şeker kaşığı"]),  # noqa: RUF001
        ("cp1253", ["Κόκκινη κούπα"]),
        ("cp932", ["赤いマグカップ"]),
        ("cp1252", ["Piña", "Café"]),
    ],
)
def test_a_code_page_is_recognised_and_named(encoding, items):
    log = read_log(write("log.csv", "user,item\n" + "".join(f"u,{item}\n" for item in items), encoding))
    assert histories(log) == {"u": items}
    assert "--encoding" in reading_remarks(log)[-1]


def test_a_code_page_that_does_not_show_is_asked_for():
    write("log.csv", "user,item\nu,Kőműves\n", "cp1250")
    write("items.csv", "item,title\nKőműves,Őz\n")
    with pytest.raises(InputError, match="--encoding"):
        read_log("log.csv")
    assert read_log("log.csv", "items.csv", encoding="cp1250").catalog.titles.tolist() == ["Őz"]
    with pytest.raises(InputError, match="no encoding 'polish'"):
        read_log("log.csv", encoding="polish")
