"""Forks workers, of which one fails as it is meant to."""

import os

for status in (0, 3):
    if os.fork() == 0:
        os._exit(status)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == status
