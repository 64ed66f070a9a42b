"""One small log, saved in every way that people save it, reads the same."""

import csv
import gzip
import io
import json
import os
import threading
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import polars
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_support import histories, write
from priorrec import InputError, read_log
from priorrec.data.readers.opening import peek
from priorrec.data.reading import reading_remarks

ROWS = [(1, 30, 978300762), (2, 10, 978300700), (1, 10, 978300760), (1, 20, 978300761), (2, 30, 978300701)]
EXPECTED = {"1": ["10", "20", "30"], "2": ["10", "30"]}
FRAME = pd.DataFrame(ROWS, columns=["user_id", "item_id", "timestamp"])


def lines(template, header=""):
    return header + "".join(template.format(u=user, i=item, t=time) + "\n" for user, item, time in ROWS)


CLEAN = lines("{u},{i},{t}", "user_id,item_id,timestamp\n")
FILES = {
    "clean.csv": CLEAN,
    "tabs.txt": CLEAN.replace(",", "\t"),
    "semicolons.csv": lines("{u};{i};2,5;{t}", "Customer ID;StockCode;Price, EUR;InvoiceDate\n"),
    "bars.txt": CLEAN.replace(",", "|"),
    "spaces.txt": CLEAN.replace(",", "  "),
    "padded.csv": CLEAN.replace(",", " , "),
    "windows.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "unicode-text.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "quoted.csv": lines('"{u}","a, ""b""\nc","{i}","{t}"', '"USER_ID","note","ITEM_ID","TIMESTAMP"\n'),
    "backslashes.csv": lines('{u},"a \\"b\\", c",{i},{t}', "user,note,item,ts\n"),
    "titled.csv": "Orders of May\n\n# exported today\n" + CLEAN + "Total\n\n  \n",
    "bare-quotes.tsv": lines('{u}\t{i}\t{t}\t"Big" nail', "user\titem\tts\tnote\n"),
    "sep-line.csv": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing-commas.csv": lines("{u},{i},{t},", "user_id,item_id,timestamp\n") + ",,,\n",
    "pandas-index.csv": FRAME.astype(float).to_csv(),
    "values-like-names.csv": lines("{u},{i},{t},customer,email,cart,product", "user,item,ts,a,b,c,d\n"),
    "[copy] *.csv": CLEAN,
    "ratings.csv": lines("{u},{i},4.5,{t}", "userId,movieId,rating,timestamp\n"),
    "ratings.dat": lines("{u}::{i}::5::{t}"),
    "u.data": lines("{u}\t{i}\t5\t{t}"),
    "shop.inter": lines("{u}\t{i}\t{t}.0", "user_id:token\titem_id:token\ttimestamp:float\n"),
    "shop.train.inter": "user_id:token\titem_id_list:token_seq\titem_id:token\n1\t10 20\t30\n1\t10\t20\n2\t10\t30\n",
    "s3rec.txt": "1 10 20 30\n2 10 30\n",
    "sasrec.txt": "1 10\n1 20\n1 30\n2 10\n2 30\n",
    "events.jsonl": lines('{{"userId": {u}, "itemId": "{i}", "ts": {t}}}'),
    "array.json": FRAME.to_json(orient="records", indent=1),
    "lists.jsonl": '{"user": 1, "items": [30, 10, 20], "ts": [3, 1, 2]}\n{"user": 2, "items": [10, 30], "ts": [1, 2]}',
    "amazon2018.json": lines(
        '{{"reviewTime": "09 1, 2016", "reviewerID": "{u}", "asin": "{i}", "style": {{"a": 1}}, "unixReviewTime": {t}}}'
    ),
    "amazon2023.jsonl": lines('{{"asin": "x", "parent_asin": "{i}", "user_id": "{u}", "timestamp": {t}123}}'),
    "events.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_histories(name):
    assert histories(read_log(write(name, FILES[name]))) == EXPECTED


@pytest.mark.parametrize("name", ["clean.csv", "u.data", "s3rec.txt", "events.jsonl", "events.parquet"])
def test_gzipped(name):
    assert (
        histories(read_log(write(name + ".gz", gzip.compress(Path(write(name, FILES[name])).read_bytes())))) == EXPECTED
    )


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.astype(float),
        FRAME.astype({"user_id": "category", "item_id": str}),
        FRAME.assign(item_id=pd.Series([30, "10", 10.0, 20, "30"], dtype=object)),
        FRAME.assign(timestamp=pd.to_datetime(FRAME["timestamp"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo")),
        FRAME.set_index("user_id"),
        pa.table(FRAME),
        polars.from_pandas(FRAME.astype(str)),
        polars.from_pandas(FRAME.astype(str)).cast({"item_id": polars.Categorical}),
    ],
)
def test_frames_have_the_hash_of_the_file(frame):
    assert read_log(frame).sha256 == read_log(write("log.csv", CLEAN)).sha256


def test_a_workbook_with_a_cover_sheet_and_two_sheets_of_events():
    book = openpyxl.Workbook()
    book.active.append(["Sales report"])
    for part in (ROWS[:2], ROWS[2:]):
        sheet = book.create_sheet()
        for row in (["Orders"], [], ["Customer ID", "StockCode", "InvoiceDate"]):
            sheet.append(row)
        for user, item, time in part:
            sheet.append(
                [user, item, datetime(2010, 12, 1, 0, 0, time % 100 % 60) if user == 1 else datetime(2011, 1, item)]
            )
    book.save("orders.xlsx")
    assert histories(read_log("orders.xlsx")) == EXPECTED


def test_a_user_merged_down_several_rows_of_a_sheet_owns_them_all():
    FRAME.sort_values("user_id").set_index(["user_id", "item_id"]).to_excel("orders.xlsx")
    assert histories(read_log("orders.xlsx")) == EXPECTED


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe():
    os.mkfifo("pipe")
    threading.Thread(target=write, args=("pipe", CLEAN), daemon=True).start()
    assert histories(read_log("pipe")) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "item"), [("cp1252", "Größe £5"), ("utf-8", "Größe"), ("cp1251", "Красная кружка для чая и кофе")]
)
def test_the_only_text_that_shows_the_encoding_comes_late(encoding, item):
    log = read_log(write("log.csv", "user,item\n" + "a,b\n" * 70_000 + f"z,{item}\n", encoding))
    assert histories(log)["z"] == [item]


IDS = st.text('ab07 ,;"\n\té=#', min_size=1, max_size=5).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(IDS, IDS), min_size=1, max_size=12), st.sampled_from(",;\t"))
def test_reads_back_what_the_csv_module_writes(rows, separator):
    text, expected = io.StringIO(), {}
    csv.writer(text, delimiter=separator).writerows([("user", "item"), *rows])
    for user, item in rows:
        expected.setdefault(user, []).append(item)
    assert histories(read_log(write("log.csv", text.getvalue()))) == expected


def test_a_headerless_file_is_asked_about_and_then_read_by_position():
    write("Beauty.csv", lines("{i},{u},5.0,{t}"))
    with pytest.raises(InputError, match=r"order cannot be known.*--user-col.*1 \(30\), 2 \(1\)"):
        read_log("Beauty.csv")
    log = read_log("Beauty.csv", user_col="2", item_col="1")
    assert histories(log) == EXPECTED
    assert log.notes["columns"] == {"user": "2", "item": "1", "time": "4"}
    assert list(peek("Beauty.csv")) == ["1", "2", "3", "4"]


def test_a_first_row_with_a_word_like_a_column_name_is_kept():
    assert histories(read_log(write("log.csv", lines("{u},{i},cart,{t}")), user_col="1", item_col="2")) == EXPECTED


def test_unknown_names_are_given_by_option_in_any_case():
    write("log.csv", lines("{u};{i};{t}", "Kunde;Artikel Nr;Wann\n"))
    assert histories(read_log("log.csv", user_col="kunde", item_col="artikel_nr", time_col="WANN")) == EXPECTED


def test_the_customer_is_preferred_and_the_invoice_named():
    write("log.csv", "InvoiceNo,StockCode,Quantity,CustomerID\n1,a,2,7\n2,b,1,7\nC3,a,-2,7\n4,c,0,7\n5,d,(1),7\n")
    log = read_log("log.csv")
    assert histories(log) == {"7": ["a", "b"]}
    assert log.notes["dropped"] == {"a quantity of zero or less": 3}
    assert "InvoiceNo" in reading_remarks(log)[0]
    assert json.loads(json.dumps(log.notes)) == log.notes


def test_sessions_stand_in_where_most_users_are_anonymous():
    rows = "1;NA;a;900;2016-05-09\n1;NA;b;50;2016-05-09\n2;NA;c;1;2016-05-09\n3;8;d;1;2016-05-09\n"
    log = read_log(write("views.csv", "session_id;user_id;item_id;timeframe;eventdate\n" + rows))
    assert histories(log) == {"1": ["b", "a"], "2": ["c"], "3": ["d"]}


def archive():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as packed:
        packed.writestr("log.csv", CLEAN)
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("user,item\n", "has no events"),
        ("user,price\n1,2\n", "no item column.*--item-col.*user, price"),
        ("user,item\n1,2\n1,a, b\n", "Line 3.*2 columns"),
        ('user,item\n1,2\n1,"2\n3,4\n', "Line 3.*Close its quotes"),
        ("user,item\n1,4.00638E+12\n", "spreadsheet has rounded the ids"),
        (FRAME.to_json(), "lists or records"),
        (FRAME.groupby("user_id")["item_id"].agg(list).to_csv(), "lists or records"),
        ('user,items\n1,"a,b"\n2,a|c\n3,a\n', "lists or records"),
        ("5 1\n6 2\n5 3\n", "order cannot be known"),
        ("1 5 978300760\n1 6 978300761\n", "order cannot be known"),
        (lines("{u}\t{i}\t5\t{t}"), "order cannot be known"),
        ('{"user": 1, "item": 2}\n{"user": 1, "ite', "not valid JSON"),
        ("{'user': 1}\n{'user': open('x', 'w')}\n", "Line 2.*not a Python literal"),
        ("user:token\titem_id_list:token_seq\titem:token\n1\t1 2\t3\n1\t2 3\t4\n", "overlapping windows"),
        (gzip.compress(CLEAN.encode())[:-9], "unfinished gzip"),
        (FRAME.to_parquet()[:-20], "unfinished Parquet"),
        (archive(), "unzip it"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_files_get_one_line_with_the_cause(content, message):
    with pytest.raises(InputError, match=message) as error:
        read_log(write("log", content))
    assert "\n" not in str(error.value)
    assert os.listdir() == ["log"]


def test_a_log_past_memory_is_refused_before_it_is_read(monkeypatch):
    monkeypatch.setenv("PRIORREC_MEMORY_GB", "0.001")
    with pytest.raises(InputError, match=r"needs about .* GB.*Export the latest 3,333 rows"):
        read_log(write("log.csv", "user,item\n" + "a,b\n" * 10_000 + "a,broken,row\n"))


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array_is_counted_by_its_records_not_its_lines(monkeypatch, indent):
    monkeypatch.setenv("PRIORREC_MEMORY_GB", "0.001")
    with pytest.raises(InputError, match="about 10,000 rows"):
        read_log(write("log.json", json.dumps([{"user": 1, "item": 2}] * 10_000, indent=indent)))


def test_a_workbook_past_memory_is_refused_before_it_is_opened(monkeypatch):
    pd.concat([FRAME] * 100).to_excel("orders.xlsx", index=False)
    monkeypatch.setenv("PRIORREC_MEMORY_GB", "0.0001")
    assert read_log(pd.concat([FRAME] * 100)).notes["rows"] == 500
    with pytest.raises(InputError, match=r"workbook orders.xlsx needs about .* as CSV"):
        read_log("orders.xlsx")
