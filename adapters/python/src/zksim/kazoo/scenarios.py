"""Which workload each recipe gets, and what it is known to break. `docs/findings.md` has the causes."""

from __future__ import annotations

from typing import Any

from ..scenario import BaseScenario, Family, Protocol, Scenario
from . import barriers, data, locks, shares

# For a recipe that promises nothing once its session has ended.
_WITHIN_A_SESSION: dict[str, Any] = {"random_faults": ["reset", "lost-reply", "lag", "latency-spike"]}
# A sequence counter near its limit breaks every lock here, which would hide their other bugs.
_ORDINARY_STARTS = ["aimed-faults", "chains", "swarm", "storms", "skewed-delays"]
_FAILOVER: dict[str, Any] = {
    "demand": ["fifo", "fairness"],
    "clients": 5,
    "rounds": 4,
    "hold": "20ms",
    "min_latency": "1ms",
    "max_latency": "10ms",
    "faults": [
        {"kind": "crash", "server": "leader", "on": "granted", "nth": 5, "lasts": "1s"},
        {"kind": "client-crash", "client": "subject", "on": "granted", "nth": 10, "lasts": "1s"},
    ],
}


def _scenario(family: Family, tested: type, breaks: str | None, **settings: Any) -> Scenario:
    defaults: dict[str, Any] = {} if "faults" in settings else {"techniques": _ORDINARY_STARTS}
    scenario = Scenario(family, tested, **defaults | settings)
    scenario.expect = breaks
    return scenario


def _gate() -> Protocol:
    protocol = barriers.gate(**_WITHIN_A_SESSION)
    protocol.expect = "progress"
    return protocol


SCENARIOS: dict[str, BaseScenario] = {
    "kazoo/lock": _scenario("lock", locks.Lock, "progress"),
    "kazoo/read-write": _scenario("lock", locks.PlainReadWrite, "mutual-exclusion"),
    "kazoo/timed-read-write": _scenario("lock", locks.ReadWrite, "progress"),
    "kazoo/semaphore": _scenario("lock", locks.Semaphore, "mutual-exclusion"),
    "kazoo/election": _scenario("election", locks.Election, "progress"),
    "kazoo/counter": _scenario("counter", data.Counter, "delivery"),
    "kazoo/queue": _scenario("queue", data.Queue, "delivery"),
    "kazoo/priority-queue": _scenario("queue", data.PriorityQueue, "fifo"),
    "kazoo/locking-queue": _scenario("work-queue", data.LockingQueue, "delivery"),
    "kazoo/barrier": _gate(),
    "kazoo/double-barrier": _scenario("barrier", barriers.DoubleBarrier, "progress", **_WITHIN_A_SESSION),
    "kazoo/tree-cache": _scenario("cache", data.TreeCache, "convergence"),
    "kazoo/data-watch": _scenario("config", data.DataWatch, None),
    "kazoo/party": _scenario("registry", data.Party, None, **_WITHIN_A_SESSION),
    "kazoo/shallow-party": _scenario("registry", data.ShallowParty, None, **_WITHIN_A_SESSION),
    "kazoo/children-watch": _scenario("registry", data.ChildrenWatch, None, **_WITHIN_A_SESSION),
    "kazoo/lease": _scenario("lease", shares.Lease, "mutual-exclusion"),
    "kazoo/set-partitioner": _scenario(
        "partitioner", shares.Partitioner, "at rest, the partitions are shared out evenly"
    ),
    "kazoo/sequence-limit": _scenario("lock", locks.PlainLock, "mutual-exclusion", techniques=["odd-starts"]),
    "kazoo/failover": _scenario("lock", locks.PlainLock, None, **_FAILOVER),
}
