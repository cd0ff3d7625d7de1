"""kazoo's recipes, through the command line."""

import shlex
import sys

import pytest


def test_a_seed_has_one_trace_whatever_ran_before(report):
    def trace(*arguments):
        passed = report("run", "kazoo/tree-cache", *arguments)
        assert passed["verdict"] != "fail"
        return int(passed["trace_hash"], 16)

    whole = trace("--seeds=40", "--jobs=1")
    assert trace("--seeds=40", "--jobs=3") == whole
    assert (trace("--seeds=39") + trace("--seed=39", "--seeds=1")) % 2**64 == whole


def test_shards_of_a_scenario_file_merge_into_the_whole(cli, report, tmp_path):
    (tmp_path / "mine.toml").write_text(cli("show", "kazoo/failover").stdout.replace("rounds = 4", "rounds = 3"))
    for shard in ("1/2", "2/2"):
        assert cli("run", "mine.toml", "--seeds=10", "--shard", shard, "--out=shards").returncode == 0
    assert (
        report("merge", "shards", adapter=None)["trace_hash"] == report("run", "mine.toml", "--seeds=10")["trace_hash"]
    )


@pytest.mark.parametrize("name", ["failover", "data-watch", "party"])
def test_a_sound_recipe_passes(report, name):
    assert report("run", f"kazoo/{name}", "--seeds=40")["verdict"] == "pass"


@pytest.mark.parametrize(
    ("name", "words"), [("counter", "after at most"), ("lock", "__lock__"), ("queue", "is lost")], ids=str
)
def test_a_known_bug_is_found_and_replays(report, name, words):
    failure = report("run", f"kazoo/{name}")["failure"]
    assert words in failure["summary"]
    replayed = report("replay", failure["file"])
    assert (replayed["verdict"], replayed["diverged"]) == ("fail", False)


def test_keep_going_reports_each_failure_once(report):
    whole = report("run", "kazoo/locking-queue", "--seeds=25", "--keep-going")
    identities = [(failure["property"], failure["identity"]) for failure in whole["failures"]]
    assert whole["runs"] == 25
    assert len(set(identities)) == len(identities) > 1


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("raise SystemExit('no licence')", "no licence"),
        ("print('{\"zksim_adapter\": 99}')", "version 99"),
        ("import missing_module", "missing_module"),
    ],
)
def test_an_adapter_that_cannot_start_is_bad_input(cli, program, words):
    done = cli("list", adapter=shlex.join([sys.executable, "-c", program]))
    assert done.returncode == 2
    assert words in done.stderr


DIES = """
import os, zksim
fails, dies = zksim.Protocol(faults=[]), zksim.Protocol(faults=[])
fails.role("worker")(lambda actor: actor.always("never", False))
dies.role("worker")(lambda actor: os._exit(7))
zksim.serve({"fails": fails, "dies": dies})
"""


def test_what_was_found_outlasts_an_adapter_that_dies(cli, tmp_path):
    (tmp_path / "mine.py").write_text(DIES)
    done = cli("run", "fails", "dies", adapter=shlex.join([sys.executable, "mine.py"]))
    assert done.returncode == 2
    assert "exit status: 7" in done.stderr
    assert "fails: FAIL" in done.stdout
    assert list(tmp_path.glob("zksim-failures/fails-*.json"))
