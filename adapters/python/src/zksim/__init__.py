"""Runs unmodified kazoo code on a simulated ZooKeeper ensemble, in virtual time."""

from .actor import Actor
from .adapter import serve
from .campaign import Failure
from .scenario import Protocol, Scenario

__all__ = ["Actor", "Failure", "Protocol", "Scenario", "serve"]
