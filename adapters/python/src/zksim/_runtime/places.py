"""Says where in the code under test something happened."""

from __future__ import annotations

import functools
import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from enum import Enum
from types import FrameType

MAX_MESSAGE_CHARS = 300

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD = sysconfig.get_path("stdlib") + os.sep
# These only pass a call on, so the frame that calls them says more.
_KAZOO_INTERNALS = ("kazoo/handlers/", "kazoo/retry.py")


class _Origin(Enum):
    USER = 0
    LIBRARY = 1
    HIDDEN = 2


@functools.cache
def _classify(file: str) -> tuple[_Origin, str]:
    # A trace has these names in it, so they must not depend on where the code is installed.
    roots = [root for root in (os.path.join(os.path.abspath(entry), "") for entry in sys.path) if file.startswith(root)]
    name = file.removeprefix(max(roots, key=len)) if roots else os.path.basename(file)
    if name.startswith("zksim/kazoo/"):
        return _Origin.LIBRARY, name
    if file.startswith((_PACKAGE, "<frozen")) or name.startswith(_KAZOO_INTERNALS):
        return _Origin.HIDDEN, name
    if name.startswith("kazoo/") or "-packages" + os.sep in file:
        return _Origin.LIBRARY, name
    return _Origin.HIDDEN if file.startswith(_STANDARD) else _Origin.USER, name


def _describe(innermost_first: Iterable[tuple[FrameType, int]]) -> str:
    library = None
    for frame, line in innermost_first:
        origin, name = _classify(frame.f_code.co_filename)
        place = f"{name}:{line} in {frame.f_code.co_name}"
        if origin is _Origin.USER:
            return f"{place}, within {library}" if library else place
        if origin is _Origin.LIBRARY and (library is None or library.startswith("kazoo/client.py")):
            library = place
    return library or "a line of the standard library"


def of_frame(frame: FrameType | None) -> str:
    """The user's innermost line in that stack, and the line of a library that it is in."""
    return _describe(traceback.walk_stack(frame) if frame else ())


def is_in_users_code(frame: FrameType | None) -> bool:
    frames = traceback.walk_stack(frame) if frame else ()
    return any(_classify(each.f_code.co_filename)[0] is _Origin.USER for each, _ in frames)


def of_caller() -> str:
    return of_frame(sys._getframe(1))


def is_in_module(frame: FrameType | None, module: str) -> bool:
    """Whether that stack passes through `module` or a part of it."""
    names = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
    return any(name.partition(".")[0] == module for name in names)


def without_addresses(text: str) -> str:
    """An object's address differs from run to run."""
    return re.sub(r" at 0x[0-9a-f]+", "", text).encode(errors="backslashreplace").decode()


def describe_error(error: BaseException) -> str:
    message = without_addresses(str(error))[:MAX_MESSAGE_CHARS].partition("\n")[0]
    place = _describe(reversed(list(traceback.walk_tb(error.__traceback__))))
    return f"{type(error).__name__}{': ' if message else ''}{message} at {place}"
