"""Leaves work to a thread that outlives the script, to atexit and to a finaliser."""

import atexit
import threading


class Resource:
    def __del__(self):
        print("closed")


resource = Resource()
atexit.register(print, "leaving")
threading.Thread(target=threading.main_thread().join).start()
