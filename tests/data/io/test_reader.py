import csv
import gzip
import io
import json
import math
import os
import random
import threading

import polars as pl
import pytest

from hyptest_cli.data.io import delimited, source
from hyptest_cli.data.io.dialect import Hints, StatedDialect
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.io.reader import open_table
from hyptest_cli.data.likelihoods import read_likelihood_file
from hyptest_cli.errors import InputError

ROWS = [("a", 1.5), ("None", -2.0), ("é", None), ("007", 1000.25)]
CLEAN = "arm,ms\na,1.5\nNone,-2\né,\n007,1000.25\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(params=["small", "polars"])
def engine(request, monkeypatch):
    if request.param == "polars":
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)
        monkeypatch.setattr(delimited, "_TINY_BYTES", 0)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "d"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


def numbers(block, column):
    return [None if math.isnan(x) else x for x in block.numbers(column)]


def read(path, **dialect):
    labels, rows = Labels(), []
    with open_table(path, StatedDialect(**dialect)) as table:
        arm, ms = table.column("arm"), table.column("ms")
        for block in table.blocks([ms], [arm]):
            rows += zip([labels.names[c] for c in block.labels(arm, labels)], numbers(block, ms))
    return rows


def parquet():
    frame = pl.DataFrame(ROWS, schema=["arm", "ms"], orient="row")
    frame.with_columns(nested=pl.lit([1, 2])).write_parquet(file := io.BytesIO())
    return file.getvalue()


FORMS = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": EUROPEAN,
    "tabs": EUROPEAN.replace(";", "\t"),
    "padding": CLEAN.replace(",", " ,  ").replace("\n", " \n"),
    "tabs for padding": CLEAN.replace(",", ",\t"),
    "regular json lines": "".join(
        f"{json.dumps({'arm': a, 'ms': x}, ensure_ascii=False)}\n" for a, x in ROWS
    ),
    "quotes": '"arm","ms"\n"a","1.5"\n"None",-2\n"é",""\n"",""\n"007",1000.25\n',
    "padded quotes": 'arm, ms\n "a" , "1.5"\nNone,-2\né,NA\n007,1000.25\n',
    "blank rows": "\n,\n" + CLEAN.replace("\n", "\n\n,\n"),
    "title": "Trial results\n" + CLEAN,
    "padded title": "Trial results;\n;\n" + EUROPEAN,
    "title with commas": "Results, first run, 2024\n\n" + CLEAN,
    "semicolons in text": CLEAN.replace("\n", ",x;y\n").replace("x;y", "remark", 1),
    "letter case": CLEAN.replace("arm,ms", "ARM,Ms"),
    "unicode minus": CLEAN.replace("-", "−").replace("é,", "é,n/a"),
    "last delimiter": CLEAN.replace("\n", ",\n"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "parquet": parquet(),
    "json lines": '{"arm":"a","ms":1.5}\n\n{"ms":-2,"arm":"None"}\n{"arm":"é"}\n'
    '{"arm":"007","ms":"1000.25"}',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(engine, saved, form):
    assert read(saved(FORMS[form])) == ROWS


@pytest.mark.parametrize(
    ("content", "dialect"),
    [
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16-le"), {"encoding": "utf-16-le"}),
        (CLEAN.replace(",", "|"), {"delimiter": "|"}),
        (EUROPEAN.replace("1000", "1.000"), {"decimal": ","}),
        (CLEAN.replace("1000.25", '"1,000.25"'), {"decimal": "."}),
    ],
)
def test_flags_settle_the_dialect(engine, saved, content, dialect):
    assert read(saved(content), **dialect) == ROWS


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN + "b,1,2\n", "line 6.*3 cells, not 2"),
        (CLEAN + "b\n", "line 6.*1 cell, not 2"),
        (CLEAN + "\nb,12ms\n", "line 7, column 'ms': '12ms' is not a number"),
        (CLEAN + "b,1_0\n", "line 6.*not a number"),
        (CLEAN + "b,-inf\n", "line 6.*infinite"),
        (CLEAN + "b,1e999\n", "line 6.*too large"),
        (CLEAN + '"b,1\nc,2\n', "line 6.*never closes"),
        (CLEAN + '"b,1\n"c,2\n', "line 6.*not valid CSV"),
        ('arm,ms\n"a\nb",1\nc,x\n', "line 4"),
        ("arm;ms\na;1,234\nb;12,000\n", "line 2.*ambiguous.*--decimal"),
        ("arm;ms\na;1.5\nb;2,5\n", "line 3.*decimal mark"),
        ("arm;ms\na;2,5\nb;1.234\n", "line 3.*--decimal"),
        ("arm,ms,ms\na,1,2\n", "2 columns are named 'ms'"),
        ("arm,mss\na,1\n", "Did you mean 'mss'"),
        ("arm,ms\n", "no data"),
        ("\n \n", "no data"),
        (CLEAN.encode("cp1252"), "line 4.*--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "gzip"),
        (parquet()[:-9], "Parquet"),
        ('{"arm":"a","ms":1}\n{"arm":\n', "line 2.*not a JSON object"),
    ],
)
def test_bad_data_are_refused_with_their_place(engine, saved, content, words):
    with pytest.raises(InputError, match=words):
        read(saved(content))


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("007\n8\n\n9\n\n\n", [7, 8, None, 9]),
        ("\n1\n", [None, 1]),
        ("NA\n1\n", [None, 1]),
        ("v\n\n1\n2\n", [None, 1, 2]),
        ("My data\n\nv\n1\n2\n", [1, 2]),
        ("1;5\n2;6\n", [1, 2]),
        ("\t1\n\t2\n", [1, 2]),
        ("1,234;x\n2,5;y\n", [1.234, 2.5]),
    ],
)
def test_first_column_with_and_without_a_header(engine, saved, content, values):
    with open_table(saved(content), StatedDialect()) as table:
        assert [x for block in table.blocks() for x in numbers(block, 0)] == values


@pytest.mark.parametrize(
    "content", ["1O\n2\n3\n", "v\nabc\n1\n2\n", "v\n1,5\n2,5\n", "a,b\n1,2,3\n"]
)
def test_no_first_row_is_dropped_unseen(saved, content):
    with (
        pytest.raises(InputError, match="line"),
        open_table(saved(content), StatedDialect()) as table,
    ):
        [block.numbers(0) for block in table.blocks()]


@pytest.mark.parametrize("content", ["Title\nv\n1\n2\n", "Report;2024\nv;w\n1;a\n2;b\n"])
def test_a_named_column_tells_the_header_from_a_title(saved, content):
    with open_table(saved(content), StatedDialect(), Hints(columns=["V"])) as table:
        assert [x for block in table.blocks() for x in numbers(block, 0)] == [1, 2]
        assert "title" in table.notes[0]


@pytest.mark.parametrize("content", ["v,w\n1,a\n2,b\n3\n4,c\n", '{"v":1}\n{"v":2}\n\n{"v":3} 4\n'])
def test_the_rows_above_a_bad_one_come_first(engine, saved, content):
    with open_table(saved(content), StatedDialect()) as table:
        blocks = table.blocks()
        assert numbers(next(blocks), 0) == [1, 2]
        with pytest.raises(InputError, match="line 4"):
            next(blocks)


def test_a_late_json_key_is_noted_or_if_wanted_refused(saved):
    path = saved('{"v":1}\n' * 1000 + '{"v":2,"w":3}\n')
    with open_table(path, StatedDialect()) as table:
        assert sum(map(len, table.blocks())) == 1001 and "'w'" in table.notes[0]
    with (
        open_table(path, StatedDialect(), Hints(["W"])) as table,
        pytest.raises(InputError, match="'w'"),
    ):
        list(table.blocks())


@pytest.mark.parametrize("odd", ["07", "+7", "7.000", "", "x", "4000000000"])
def test_labels_that_are_numbers_stay_text(engine, saved, monkeypatch, odd):
    monkeypatch.setattr(source, "_FIRST_CHUNK_BYTES", 40)
    monkeypatch.setattr(source, "_CHUNK_BYTES", 1)
    keys = [*map(str, range(30)), odd, *map(str, range(40))]
    rows = read(saved("arm,ms\n" + "".join(f"{key},1\n" for key in keys)))
    assert [key for key, _ in rows] == keys


def test_known_labels_are_not_a_header(saved):
    with open_table(saved("up\ndown\n"), StatedDialect(), Hints(outcomes=["up", "down"])) as table:
        assert [cell for block in table.blocks() for cell in block.text(0)] == ["up", "down"]


@pytest.mark.parametrize("seed", range(12))
def test_rows_and_lines_do_not_depend_on_where_chunks_end(engine, saved, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(source, "_FIRST_CHUNK_BYTES", draw.randint(1, 90))
    monkeypatch.setattr(source, "_CHUNK_BYTES", 1)
    words = ["a", "x^y", "b,c", 'say "hi"', "two\nlines", "x,1\ny,2\nz", "é", "=1+1", "01"]
    text, expected = io.StringIO(), []
    writer = csv.writer(text, lineterminator=draw.choice(["\n", "\r\n"]))
    writer.writerow(["arm", "ms"])
    for _ in range(60):
        row = (draw.choice(words), draw.choice([None, draw.gauss(0, 1e3)]) if expected else 1.0)
        expected.append((*row, text.getvalue().count("\n") + 1))
        writer.writerows([row] + [[]] * (draw.random() < 0.1))
    with open_table(saved(text.getvalue()), StatedDialect()) as table:
        found = [row for b in table.blocks() for row in zip(b.text(0), numbers(b, 1), b.lines)]
    assert found == expected


def test_a_trickle_is_answered_before_more_arrives(engine):
    reading, writing = os.pipe()
    watchdog = threading.Timer(10, os.write, [writing, b"99\n"])
    watchdog.start()
    os.write(writing, b"0.5\n1")
    with open_table(f"/dev/fd/{reading}", StatedDialect(), Hints(line_by_line=True)) as table:
        blocks = table.blocks()
        assert numbers(next(blocks), 0) == [0.5]
        os.write(writing, b"2\n")
        assert numbers(next(blocks), 0) == [12]
    watchdog.cancel()
    os.close(reading)
    os.close(writing)


def test_likelihoods(engine, saved):
    outcomes, states, matrix = read_likelihood_file(
        saved("y,0,1\n01,.25,1\n1,.75,0\n"), StatedDialect()
    )
    assert (outcomes, states, matrix.tolist()) == (["01", "1"], ["0", "1"], [[0.25, 1], [0.75, 0]])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("y,a,b\nu,1,\n", "line 2, column 'b'.*empty"),
        ("y,a,b\nu,1,-1\n", "line 2.*'-1'"),
        ("y,a,b\nu,1,0\n\nu,0,1\n", "line 4.*'u' is repeated"),
        ("y,a,a\nu,1,1\n", "different name"),
    ],
)
def test_bad_likelihoods(engine, saved, content, words):
    with pytest.raises(InputError, match=words):
        read_likelihood_file(saved(content), StatedDialect())
