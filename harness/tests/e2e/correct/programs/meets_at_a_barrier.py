"""Has threads meet at a barrier, and then report through a queue."""

import queue
import threading

barrier, results = threading.Barrier(3), queue.Queue(maxsize=1)
for _ in range(3):
    threading.Thread(target=lambda: results.put(barrier.wait())).start()
assert sorted(results.get() for _ in range(3)) == [0, 1, 2]
