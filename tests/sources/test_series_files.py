from datetime import date

import pytest

from oddsmith.core.errors import BadInput
from oddsmith.core.times import end_of
from oddsmith.sources.series import read_series


def values(series):
    return [(str(o.day), o.value) for o in series.observations]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (
            "observation_date,RATE\n2024-01-15,2.5\n2024-01-02,1.5\n2024-01-03,.\n2024-01-04,NA",
            None,
        ),
        ("DATE,OPEN,CLOSE\n2024-01-02,9,1.5\n2024-01-03,9,\n2024-01-15,9,2.5", None),
        ("date,Day High,close\n2024-01-02,1.5,9\n2024-01-15,2.5,9", "day_high"),
        ("date,city,heat\n2024-01-02,Oslo,1.5\n2024-01-15,Oslo,2.5\n2024-01-15,Oslo,2.50", None),
        ("Kurse, täglich, netto\nDatum;Kurs\n02/01/2024;1,5\n15/01/2024;2,500", None),
        (",rate\n2024-01-02 00:00:00,1.5\n2024-01-15 00:00:00,2.5", None),
        ('{"date": "2024-01-02", "n": 1.5}\n{"date": "2024-01-15", "n": 2.5}', None),
    ],
)
def test_the_date_and_value_columns_are_found(write, content, column):
    assert values(read_series(write(content), column)) == [("2024-01-02", 1.5), ("2024-01-15", 2.5)]


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("date,low,high\n2024-01-02,1,2", None, "It has: 'low', 'high'"),
        ("date,low\n2024-01-02,1", "close", "no column 'close'. It has: 'low'"),
        ("a,b\n1,2", None, "needs a column named date"),
        ("date,value\n2024-01-02,1\n2024-01-02,2", None, "row 3 and row 2 give different values"),
        ("date,rate\n2024-01-02,1\n2024-01-03,#DIV/0!", None, "row 3, column 'rate'"),
        ("date,value\n2024-01-02,1\nTotal,1", None, "row 3, column 'date'"),
        ("date,value\n45293,1", None, "row 2, column 'date'.*perhaps 2024-01-02"),
        ("date,value,split\n2024-01-02,1,-4", None, "not a split"),
        ("date,value\n2024-01-02,.", None, "no values"),
        ("date,value", None, "no rows"),
    ],
)
def test_a_series_that_is_unclear_is_refused(write, content, column, message):
    with pytest.raises(BadInput, match=message):
        read_series(write(content), column)


def test_a_revision_is_not_known_before_it_is_published(write):
    rows = "date,realtime_start,value\n2024-04-01,2024-08-09,3.9\n2024-04-01,2024-05-03,4.1"
    series = read_series(write(rows))
    assert values(series.known_at(end_of(date(2024, 6, 1)))) == [("2024-04-01", 4.1)]
    assert values(series.known_at(end_of(date(2024, 9, 1)))) == [("2024-04-01", 3.9)]


@pytest.mark.parametrize("split", ["4", "4:1", "4-for-1", "4 for 1", "8/2"])
def test_a_split_on_a_day_without_a_value_still_counts(write, split):
    rows = f"date,close,split\n2024-01-02,400,0\n2024-01-03,,{split}\n2024-01-04,110,"
    known = read_series(write(rows)).known_at(end_of(date(2024, 2, 1)))
    assert values(known) == [("2024-01-02", 100), ("2024-01-04", 110)]
