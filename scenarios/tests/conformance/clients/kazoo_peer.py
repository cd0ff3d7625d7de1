"""A kazoo client that obeys one command a line, and answers each with a line.

The first argument is the connect string. Any others are kazoo's `extra_lock_patterns`.
"""

import sys

from kazoo.client import KazooClient
from kazoo.recipe.lock import Lock


def obey(command: str, client: KazooClient, lock: Lock) -> str:
    if command == "try":
        return "held" if lock.acquire(blocking=False) else "refused"
    if command == "release":
        lock.release()
    elif command == "increment":
        with lock:
            count, _ = client.get("/count")
            client.set("/count", str(int(count) + 1).encode())
    else:
        raise ValueError(command)
    return "done"


def main() -> None:
    client = KazooClient(sys.argv[1], timeout=60)
    client.start(timeout=60)
    lock = client.Lock("/lock", extra_lock_patterns=sys.argv[2:])
    for line in sys.stdin:
        print(obey(line.strip(), client, lock), flush=True)
    client.stop()


if __name__ == "__main__":
    main()
