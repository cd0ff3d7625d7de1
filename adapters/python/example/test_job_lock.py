from job_lock import JobLock

import zksim


class LockUnderTest(JobLock):
    def __init__(self, actor, path):
        super().__init__(actor.connect(), path)

    def holds(self):
        return self.zk.connected


def test_job_lock():
    zksim.Scenario("lock", LockUnderTest).check()
