"""`--shard`: an even split that never varies, whose parts add up to the whole."""

import pytest

from gadfly_core import UsageError
from gadfly_core.gate.suite import load_suite
from tests.support.frames import cases, write_frame


def names(paths, shard, readers=()):
    return sorted({one.frame.name for one in load_suite(paths, readers, shard).frames})


@pytest.fixture
def paths(tmp_path):
    return [write_frame(tmp_path / f"{n}.json", name=f"f{n}", inputs=cases(n)) for n in range(1, 9)]


@pytest.mark.parametrize("parts", [1, 2, 3, 5, 8, 11])
def test_each_frame_is_in_one_part_whatever_the_order_or_the_readers(paths, parts):
    shards = [f"{part}/{parts}" for part in range(1, parts + 1)]
    split = [names(paths, shard) for shard in shards]
    assert sorted(name for part in split for name in part) == names(paths, None)
    assert max(map(len, split)) - min(map(len, split)) <= 1
    readers = [({"kind": "a"}, "a"), ({"kind": "b"}, "b")]
    assert [names(paths[::-1], shard, readers) for shard in shards] == split


def test_large_and_small_frames_are_paired(paths):
    split = [names(paths, f"{part}/4") for part in range(1, 5)]
    assert split == [["f1", "f8"], ["f2", "f7"], ["f3", "f6"], ["f4", "f5"]]


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1/0", "1", "/2", "-1/2", "1/2/3", ""])
def test_a_shard_is_k_of_n_from_one(paths, shard):
    with pytest.raises(UsageError, match="--shard is"):
        load_suite(paths, shard=shard)


def test_the_parts_joined_are_the_whole_run_and_each_can_be_gated(shell):
    for count in (1, 2, 3):
        shell.frame(f"f{count}", inputs=cases(count))
    shell.run(battery="Reader", out="whole.jsonl")
    whole = shell("report", "frames", "whole.jsonl", "--json").out
    (shell.folder / "expected.jsonl").write_text(whole)
    gated = ("--expect", "expected.jsonl")
    for part in (1, 2):
        assert shell.run("--shard", f"{part}/2", *gated, battery="Reader", out=part).status == 0
    joined = b"".join((shell.folder / part).read_bytes() for part in "21")
    (shell.folder / "joined.jsonl").write_bytes(joined)
    assert shell("report", "frames", "joined.jsonl", "--json").out == whole

    assert shell("report", "frames", "1", *gated).status == 8  # a part never ran
    assert shell("report", "frames", "whole.jsonl", "--shard", "4/4", *gated).status == 8
    (shell.folder / "frames/f1.json").unlink()
    lost = shell("report", "frames", "1", "--shard", "1/2", *gated)
    assert lost.status == 8
    assert "FAILED f1\n  missing: case-0" in lost.out
