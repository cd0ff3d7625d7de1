"""What a user of pytest sees."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parent.parent / "example"


@pytest.fixture
def example(pytester):
    for source in EXAMPLE.glob("*.py"):
        shutil.copy(source, pytester.path)
    return pytester


def test_a_failure_is_told_drawn_and_replayed_by_its_command(example, monkeypatch):
    found = example.runpytest_subprocess().stdout.str()
    assert re.search(r"waits at job_lock.py:\d+ in _is_first_or_wait", found)
    assert "job-0000000001" in Path(re.search(r"Timeline: (.*)", found)[1]).read_text()
    seed, command = re.search(r"Replay: ZKSIM_SEED=(\d+) pytest (.*)", found).groups()
    monkeypatch.setenv("ZKSIM_SEED", seed)
    replayed = example.runpytest_subprocess(*shlex.split(command))
    replayed.assert_outcomes(failed=1)
    assert re.search(r"progress is broken.*", found)[0] in replayed.stdout.str()
    assert re.search(r"at=\d+\.\d+s node=client \d.*INFO kazoo.client .*Connecting to", replayed.stderr.str())


def test_a_saved_failure_is_a_regression_test(example):
    saved = re.search(r"Saved: (.*)", example.runpytest_subprocess().stdout.str())[1]
    test = example.path / "test_job_lock.py"
    test.write_text(test.read_text().replace(".check()", f".check_saved({saved!r})"))
    assert "progress is broken" in example.runpytest_subprocess().stdout.str()


PRINTS_AND_STOPS = """
    import pytest, zksim

    @pytest.mark.parametrize("answer", [41, 42], ids=["a b", "c'd"])
    def test_it(answer):
        protocol = zksim.Protocol(faults=[])

        @protocol.role("worker")
        def worker(actor):
            print("{not the protocol")
            breakpoint()
            actor.always("it is 42", answer == 42)

        protocol.check(3)
"""


def test_workers_run_campaigns_and_skip_breakpoints(pytester):
    pytester.makepyfile(PRINTS_AND_STOPS)
    result = pytester.runpytest_subprocess("-n", "2", "--junitxml=report.xml")
    result.assert_outcomes(passed=1, failed=1)
    assert 'tests="2"' in (pytester.path / "report.xml").read_text()


def test_the_debugger_works_in_a_replay(pytester, monkeypatch):
    pytester.makepyfile(PRINTS_AND_STOPS)
    monkeypatch.setenv("ZKSIM_SEED", "1")
    result = pytester.run(sys.executable, "-m", "pytest", "-k", "b", stdin=b"p answer * 100\ncontinue\n")
    assert "4100" in result.stderr.str()
    assert "{not the protocol" in result.stderr.str()
