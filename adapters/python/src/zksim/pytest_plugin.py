"""Tells `check` which test it is in. In an adapter, narrows pytest to that test."""

from __future__ import annotations

from collections.abc import Generator

import pytest

from . import campaign

# The adapter is given the user's options, but must not write their reports, clear their folders or start workers.
_ADAPTER_OPTIONS = {
    "capture": "no",
    "verbose": -2,
    "no_header": True,
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "basetemp": None,
    "cacheclear": False,
    "lf": False,
    "stepwise": False,
    "usepdb": False,
    "trace": False,
    "xmlpath": None,
    "htmlpath": None,
    "log_file": None,
    "report_log": None,
    "no_cov": True,
}


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, object, object]:
    if assigned := campaign.assignment():
        vars(config.option).update({key: value for key, value in _ADAPTER_OPTIONS.items() if key in config.option})
        config.args = [assigned["path"]]
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if assigned := campaign.assignment():
        # pytest-xdist may add a group's name.
        items[:] = [item for item in items if f"{assigned['node']}@".startswith(f"{item.nodeid}@")][:1]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    campaign.current_test = campaign.Test(item)
    try:
        return (yield)
    finally:
        campaign.current_test = None
