from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_support import histories, write
from priorrec import InputError, read_log
from priorrec.data.clock import DAY, SECOND
from priorrec.data.reading import reading_remarks


def read(times, **options):
    """One user, whose items are the row numbers."""
    return read_log(pd.DataFrame({"user": "u", "item": range(len(times)), "time": times}), **options)


def order(times, **options):
    return [int(item) for item in histories(read(times, **options))["u"]]


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("978300761", "978300760"),  # One apart, which float32 cannot tell.
        ("1700000000000000001", "1700000000000000000"),
        ("978300760.5", "978300760.25"),
        ("978300760,5", "978300760,25"),
        ("1,000,000,000", "978,300,760"),
        ("978300761", "978300760999"),
        ("10", "9"),
        ("40513.36", "40513.35"),
        ("2020-01-01T09:00:00Z", "2020-01-01T10:00:00+02:00"),
        ("2020-01-01 09:00:00 +0000", "2020-01-01 10:00:00 +0200"),
        ("2020-01-01 00:00:00.002", "2020-01-01 00:00:00.001"),
        ("12/1/2010 10:03", "12/1/2010 8:26"),
        ("12/1/2010 1:00 PM", "12/1/2010 11:00 AM"),
        ("1/13/2011 0:01", "1/13/2011"),
        ("1/2/11", "12/31/10"),
        ("01.02.2011", "13.01.2011"),
        ("01022011", "13012011"),
        (1132012, 12312011),
        ("20110201", "20110113"),
        ("Apr 1, 2020", "1 March 2020"),
        ("2040-01-01", "1960-01-01"),
    ],
)
def test_the_earlier_row_comes_first(later, earlier):
    assert order([later, earlier]) == [1, 0]


def test_equal_times_keep_the_order_of_the_file():
    assert histories(read_log(write("log.csv", "user,item,time\nu,9,5\nu,2,5\nu,5,5\n"))) == {"u": ["9", "2", "5"]}


@given(
    st.lists(st.integers(0, 10**7), min_size=1, max_size=8),
    st.sampled_from(["%m/%d/%Y %H:%M", "%d/%m/%Y %H:%M", "%d.%m.%y %H:%M", "%Y-%m-%dT%H:%M:%S%z", "%d %b %Y %I:%M %p"]),
)
def test_any_way_of_writing_gives_the_same_instants(minutes, format):
    instants = [datetime(2001, 1, 25, tzinfo=UTC) + timedelta(minutes=step) for step in [*minutes, 0]]
    seconds = [int(instant.timestamp()) for instant in instants]
    for times in ([instant.strftime(format) for instant in instants], [1000 * second for second in seconds]):
        assert read(times).histories.times.tolist() == sorted(second * SECOND for second in seconds)
        assert read(times).to_frame()["timestamp"].tolist() == sorted(seconds)


@pytest.mark.parametrize(
    ("time", "other", "microseconds"),
    [
        (1_700_000_000, 1_700_000_000.5, 1_700_000_000 * SECOND),
        (1_700_000_000_000, 1_700_000_000_001, 1_700_000_000 * SECOND),
        (1_700_000_000 * 10**9, 1_700_000_000 * 10**9 + 1, 1_700_000_000 * SECOND),
        ("2023-11-14 22:13:20", "2023-11-14 22:13:20.000001", 1_700_000_000 * SECOND),
        (3, 3.25, 3 * SECOND),
        (3, 5e10, 3 * SECOND),
        (2000, 2001, 2000 * SECOND),
    ],
)
def test_a_time_means_the_same_whatever_stands_beside_it(time, other, microseconds):
    beside = read([time, other])
    assert read([time]).histories.times[0] == beside.histories.times[0] == microseconds
    assert read_log(beside.to_frame()).histories.times.tolist() == beside.histories.times.tolist()


def test_one_late_row_settles_day_and_month_for_the_whole_column():
    unclear = ["01/02/2024", "02/01/2024"] * 300
    assert order([*unclear, "13/12/2024"])[0] == 1
    assert order([*unclear, "12/13/2024"])[0] == 0


def test_day_and_month_that_cannot_be_settled_are_asked_about():
    with pytest.raises(InputError, match=r"day or the month.*--time-format '%d/%m/%Y'"):
        read(["01/02/2024", "02/01/2024"])
    assert order(["01/02/2024", "02/01/2024"], time_format="%d/%m/%Y") == [1, 0]
    assert order(["01/02/2024", "01/03/2024", "02/01/2024", "13/01/2024"]) == [2, 3, 0, 1]
    assert "same order" in reading_remarks(read(["12/2/2010", "12/1/2010"]))[0]


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["1", "2", "soon"], {}, "time 'soon' in column 'time'"),
        (["2020-01-01", "2020-02-30"], {}, "'2020-02-30'"),
        (["13/01/2020", "01/13/2020"], {}, "'01/13/2020'"),
        ([1.0, float("inf")], {}, "'inf'"),
        (["1.54987E+12"], {}, "spreadsheet has rounded"),
        (["2020-01-01"], {"time_format": "%d/%m/%Y"}, "'2020-01-01'"),
        (["2020-01-01"], {"time_format": "%Q"}, "not a time format"),
    ],
)
def test_unreadable_times_are_named(times, options, message):
    with pytest.raises(InputError, match=message):
        read(times, **options)


def test_rows_without_a_time_are_counted_and_none_keeps_the_file_order():
    assert read(["2", "", "1", None]).notes["dropped"] == {"no time": 2}
    assert order(["2", "", "1", "soon"], time_col="none") == [0, 1, 2, 3]


@pytest.mark.parametrize("days", [("2020-01-02", "2020-01-01"), ("20200102", "20200101")])
def test_a_date_column_and_a_time_column_are_joined(days):
    rows = f"u,a,{days[0]},8:00\nu,b,{days[1]},1:30 PM\nu,c,{days[1]},11:00:05\n"
    assert histories(read_log(write("log.csv", "user,item,Date,Time\n" + rows))) == {"u": ["c", "b", "a"]}


def test_a_column_of_dates_is_found_under_any_name_but_two_are_asked_about():
    frame = pd.DataFrame({"user": "u", "item": ["a", "b"], "Datum": ["2020-01-02", "2020-01-01"]})
    assert histories(read_log(frame.assign(birthday="1980-01-01", phone=[1112223333, 1112223334]))) == {"u": ["b", "a"]}
    with pytest.raises(InputError, match="several columns of times: Datum, shipped"):
        read_log(frame.assign(shipped="2020-01-05"))


@pytest.mark.parametrize("name", ["order_date", "purchased_at"])
def test_the_time_of_the_order_is_preferred_to_that_of_the_account(name):
    frame = pd.DataFrame({"user": "u", "item": ["a", "b"], "created_at": "2019-05-05"})
    assert histories(read_log(frame.assign(**{name: ["2020-01-02", "2020-01-01"]}))) == {"u": ["b", "a"]}


NOON = int(datetime(2012, 4, 13, 12, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    "text",
    [
        "2012-04-13 12:00:00 UTC",
        "2012-04-13 13:00:00 BST",
        "2012-04-13 05:00:00 PDT",
        "2012-04-13 04:00:00 -0800",
        "2012-04-13 17:30 +05:30",
        "2012-04-13 14:00:00 Europe/Paris",
        "2012-04-13T14:00+02:00[Europe/Paris]",
        "2012-04-13 08:00:00 -0400 EDT",
        "4/13/2012 8:00 AM EDT",
        "13.04.2012 14:00:00 CEST",
        "Fri Apr 13 12:00:00 +0000 2012",
        "Fri, 13 Apr 2012 12:00:00 GMT",
        "Fri Apr 13 2012 05:00:00 GMT-0700 (Pacific Daylight Time)",
        "13/Apr/2012:05:00:00 -0700",
        "20120413120000",
        "41012.5",
    ],
)
def test_zones_and_other_ways_to_write_one_instant(text):
    frame = pd.DataFrame({"user": "u", "item": ["a"], "time": [text]})
    assert read_log(frame).histories.times.tolist() == [NOON * SECOND]
    if not text.replace(".", "").isdecimal():
        assert read_log(frame.rename(columns={"time": "wann"})).histories.times.tolist() == [NOON * SECOND]


def test_a_zone_that_is_not_certain_is_named():
    with pytest.raises(InputError, match="'IST' does not name one"):
        read(["2012-04-13 12:00 IST", "2012-04-13 12:00 GMT"])
    with pytest.raises(InputError, match="Mars/Olympus"):
        read(["2012-04-13 12:00:00 Mars/Olympus"])
    assert "IST taken as UTC" in reading_remarks(read(["2012-04-13 12:00 IST"]))[0]
    assert read(["13|04|2012 13:00 BST"], time_format="%d|%m|%Y %H:%M %Z").histories.times[0] == NOON * SECOND


@pytest.mark.parametrize(
    ("later", "earlier", "placeholders"),
    [
        ("01022024", "31012024", ["01011900", "31129999", "00000000", "01010001"]),
        (20240201, 20240131, [19000101, 99991231, 0, 99999999]),
        ("2024-02-01", "2024-01-31", ["0000-00-00", "0001-01-01", "1970-01-01", "1899-12-30", "9999-12-31", "0"]),
        ("1/2/2024 9:00", "31/1/2024 9:00", ["1/1/1900 0:00", "1/1/0001 0:00", "31/12/9999 23:59"]),
        (1706745600, 1706659200, [0, -1, -2208988800, 253402300799]),
        (1706745600000, 1706659200000, [0, -62135596800000]),
        (datetime(2024, 2, 1), datetime(2024, 1, 31), [datetime(1970, 1, 1), datetime(1900, 1, 1)]),
    ],
)
def test_a_placeholder_is_no_time_and_changes_no_other(later, earlier, placeholders):
    log = read([later, *placeholders, earlier])
    assert log.histories.times.tolist() == read([later, earlier]).histories.times.tolist()
    assert log.histories.times[0] // DAY == 19753  # 31 January 2024
    assert log.notes["dropped"] == {"a placeholder for a time": len(placeholders)}


def test_a_zone_in_a_column_of_clock_times():
    rows = "u,b,2024-03-31,01:45 GMT\nu,a,2024-03-31,02:30 BST\nu,c,2024-03-31,01:00:00-01:00\n"
    assert histories(read_log(write("log.csv", "user,item,date,time\n" + rows))) == {"u": list("abc")}


def test_the_order_of_day_and_month_can_be_given():
    assert order(["01/02/2024", "02/01/2024 10:00"], date_order="day-first") == [1, 0]
    assert order(["01/02/2024", "02/01/2024 10:00"], date_order="month-first") == [0, 1]


def test_zero_is_a_time_among_plain_numbers():
    assert order([2, 0, -1]) == order(["2", "0", "-1"]) == [2, 1, 0]


def test_a_time_column_that_most_rows_leave_empty_gives_way_or_is_asked_about():
    frame = pd.DataFrame({"user": "u", "item": list("abc"), "purchased_at": ["2020-01-05", None, None]})
    assert histories(read_log(frame.assign(created_at=[3, 2, 1]))) == {"u": list("cba")}
    with pytest.raises(InputError, match=r"Most rows.*no time in column 'purchased_at'"):
        read_log(frame)
    assert read_log(frame, time_col="purchased_at").n_events == 1
