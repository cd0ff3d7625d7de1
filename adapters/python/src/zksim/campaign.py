"""Runs `zksim` for a pytest test. Its adapter is another pytest, which runs the same test as far as the same check."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from .adapter import serve

if TYPE_CHECKING:
    import pytest

    from .scenario import BaseScenario

# Tells the adapter's pytest which test to run, and how that test's earlier checks came out.
ASSIGNMENT_VARIABLE = "ZKSIM_PYTEST_ASSIGNMENT"
VERDICT_STATUSES = (0, 1, 3)
MAX_NAME_CHARS = 120


class Failure(AssertionError):
    """A campaign has failed or is inconclusive. `report` is what `zksim run --json` prints."""

    def __init__(self, text: str, report: dict[str, Any]) -> None:
        super().__init__(text)
        self.report = report


@dataclass
class Test:
    """The test in progress."""

    item: pytest.Item
    outcomes: list[dict[str, Any]] = field(default_factory=list)
    """Of its checks so far: `report` and `text`, or `error`."""

    @property
    def scenario_name(self) -> str:
        return re.sub(r"[^a-z0-9]+", "-", self.item.name.lower()).strip("-")[:MAX_NAME_CHARS]


current_test: Test | None = None


def assignment() -> dict[str, Any] | None:
    path = os.environ.get(ASSIGNMENT_VARIABLE)
    return json.loads(Path(path).read_text()) if path else None


def run(scenario: BaseScenario, seeds: int) -> dict[str, Any]:
    __tracebackhide__ = True
    test, first = _test(), os.environ.get("ZKSIM_SEED", "").strip()
    count = os.environ.get("ZKSIM_SEEDS", "").strip() or ("1" if first else str(seeds))
    is_replay = bool(first) and count == "1"
    out = os.environ.get("ZKSIM_OUT") or str(test.item.config.rootpath / "zksim-failures")
    arguments = ["run", test.scenario_name, f"--seed={first or 0}", f"--seeds={count}", f"--out={out}"]
    if is_replay or "PYTEST_XDIST_WORKER" in os.environ:
        arguments.append("--jobs=1")
    return _check(test, scenario, arguments, is_replay)


def replay(scenario: BaseScenario, path: str) -> dict[str, Any]:
    __tracebackhide__ = True
    return _check(_test(), scenario, ["replay", os.path.abspath(path)], is_replay=False)


def _test() -> Test:
    if current_test is None:
        raise RuntimeError("check works only in the body of a pytest test; elsewhere use zksim.serve")
    return current_test


def _check(test: Test, scenario: BaseScenario, arguments: list[str], is_replay: bool) -> dict[str, Any]:
    __tracebackhide__ = True
    if (assigned := assignment()) is None:
        with tempfile.TemporaryDirectory(prefix="zksim-") as folder:
            outcome = _Command(test, Path(folder)).outcome(arguments, is_replay)
    elif len(test.outcomes) < len(assigned["outcomes"]):
        outcome = assigned["outcomes"][len(test.outcomes)]
    else:
        import pytest

        serve({test.scenario_name: scenario})
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        pytest.exit("", returncode=0)
    test.outcomes.append(outcome)
    if "error" in outcome:
        raise RuntimeError(outcome["error"])
    report: dict[str, Any] = outcome["report"]
    if report["verdict"] != "pass":
        raise Failure(outcome["text"], report)
    print(outcome["text"])
    return report


def _binary() -> str:
    found = shutil.which("zksim", path=sysconfig.get_path("scripts")) or shutil.which("zksim")
    if not (found := os.environ.get("ZKSIM_BINARY") or found):
        raise RuntimeError("the zksim program is not beside this Python or on the PATH; set ZKSIM_BINARY to it")
    return found


class _Command:
    """`zksim` with this test as its adapter."""

    def __init__(self, test: Test, folder: Path) -> None:
        self._item, self._folder, config = test.item, folder, test.item.config
        assigned = {"path": str(test.item.path), "node": test.item.nodeid, "outcomes": test.outcomes}
        (folder / "assignment.json").write_text(json.dumps(assigned))
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_XDIST")}
        self._environment |= {ASSIGNMENT_VARIABLE: str(folder / "assignment.json"), "PYTHONHASHSEED": "0"}
        self._log_level = self._environment.pop("RUST_LOG", "info")
        pytest = ["-m", "pytest", "-s", *map(str, config.invocation_params.args)]
        self._adapter = shlex.join([sys.executable, "-m", "zksim.adapter", *pytest])

    def _run(self, arguments: list[str], **options: Any) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [_binary(), *arguments, "--adapter", self._adapter],
            cwd=self._item.config.invocation_params.dir,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            **{"env": self._environment, "stderr": subprocess.PIPE, **options},
        )

    def _run_on_terminal(self, arguments: list[str]) -> subprocess.CompletedProcess[str]:
        from ._runtime.console import INPUT_VARIABLE

        capture = self._item.config.pluginmanager.getplugin("capturemanager")
        with contextlib.ExitStack() as undo:
            if capture:
                capture.suspend(in_=True)
                undo.callback(capture.resume)
            terminal = os.dup(0)
            undo.callback(os.close, terminal)
            environment = {**self._environment, "RUST_LOG": self._log_level, INPUT_VARIABLE: str(terminal)}
            return self._run(arguments, env=environment, stderr=None, pass_fds=[terminal])

    def outcome(self, arguments: list[str], is_replay: bool) -> dict[str, Any]:
        junit, is_campaign = self._folder / "report.xml", arguments[0] == "run"
        as_json = [*arguments, "--json", *([f"--junit={junit}"] if is_campaign else [])]
        done = self._run_on_terminal(as_json) if is_replay else self._run(as_json)
        if done.returncode not in VERDICT_STATUSES:
            return {"error": (done.stderr or f"zksim ended with status {done.returncode}; see above").strip()}
        report = json.loads(done.stdout)
        if not is_campaign:
            return {"report": report, "text": self._run(arguments).stdout}
        lines = [ElementTree.parse(junit).findtext(".//system-out", "").rstrip()]
        if failure := report["failure"]:
            lines += self._next_steps(Path(failure["file"]), failure["seed"])
        return {"report": report, "text": "\n".join(lines)}

    def _next_steps(self, saved: Path, seed: int) -> list[str]:
        page = saved.with_suffix(".html")
        drawn = self._run(["replay", str(saved), f"--html={page}"])
        node = os.path.relpath(self._item.path, self._item.config.invocation_params.dir)
        node += "::" + str(self._item.nodeid).partition("::")[2]
        return [
            f"Saved: {saved}",
            f"Timeline: {page}" if page.exists() else f"No timeline: {drawn.stderr.strip()}",
            f"Replay: ZKSIM_SEED={seed} pytest {shlex.quote(node)}",
        ]
