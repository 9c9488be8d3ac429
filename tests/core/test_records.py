"""Reading a records file, however it was saved or cut short."""

import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gadfly_core import Budget, Observation, RecordsError, StoppedWarning, judge, load_records, run
from gadfly_core.records import RecordsReader
from tests.support.frames import make_frame
from tests.support.fuzz import damaged, json_values

FRAME = make_frame()
RECORDS = run(FRAME, lambda *_: Observation("grant", raw="\xe9\u2028\x85}"), Budget(35)).records[:3]
LINES = [json.dumps(one.as_dict(), ensure_ascii=False) for one in RECORDS]
FILE = "".join(f"{line}\n" for line in LINES).encode()


def read(data):
    return list(RecordsReader(io.BytesIO(data), "r.jsonl"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("between", ["\n", "\r\n", "\r", "\n \n", "\n\ufeff"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, between):
    assert read(between.join(LINES).encode(encoding)) == RECORDS


def test_a_file_cut_anywhere_gives_its_whole_records():
    for size in range(len(FILE)):
        assert read(FILE[:size]) == RECORDS[: FILE[: size + 1].count(b"\n")]


def test_a_torn_last_line_is_mentioned(tmp_path):
    (tmp_path / "r.jsonl").write_bytes(FILE[:-9] + b"\0" * 40)
    with pytest.warns(StoppedWarning, match="last line, 3"):
        assert load_records(tmp_path / "r.jsonl") == RECORDS[:2]


@pytest.mark.parametrize(
    "bad", [LINES[0][:50], "{}", "[1]", "words", " " * (2 << 20)], ids=range(5)
)
def test_a_bad_line_before_the_end_is_refused_by_its_number(bad):
    with pytest.raises(RecordsError, match=r"r\.jsonl, line 2"):
        read("\n".join([LINES[0], bad, LINES[1]]).encode())


def test_further_keys_are_ignored_and_served_may_be_missing():
    record = RECORDS[0].as_dict() | {"note": [1], "grade": "A", "pending": "no"}
    del record["served"]
    assert read(json.dumps(record).encode()) == RECORDS[:1]


@given(damaged(FILE) | st.binary())
def test_no_bytes_give_a_traceback(data):
    with suppress(RecordsError):
        assert judge(FRAME, read(data))[0].category == "unresolved"


@given(st.sampled_from([*RECORDS[0].as_dict(), "shared", "probabilities"]), json_values)
def test_no_value_gives_a_traceback(key, value):
    record = RECORDS[0].as_dict() | {key: value}
    for records in (lambda: [record], lambda: read(json.dumps(record).encode())):
        with suppress(RecordsError):
            assert judge(FRAME, records())[0].category == "unresolved"
