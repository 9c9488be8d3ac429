"""Ending a worker, and all that its battery started, when the coordinator is gone."""

import os
import signal
import sys
import threading
from contextlib import suppress

from gadfly_worker.socket_folder import COORDINATOR, SocketFolder

_PR_SET_PDEATHSIG = 1


def follow_coordinator(socket_folder: SocketFolder, is_parent: bool) -> None:
    threading.Thread(target=_exit_after, args=(socket_folder, is_parent), daemon=True).start()
    if is_parent and sys.platform == "linux":
        import ctypes

        # A battery stuck in C may never let that thread run. So the parent's death also sends
        # signal 1, whose handler is alarm(1): a second later SIGALRM kills, with no Python run.
        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGHUP, libc.alarm)
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGHUP)


def kill_descendants(pid: int) -> None:
    """Those that left the process group too, which a signal to the group would miss."""
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def kill_own_descendants() -> None:
    with suppress(ChildProcessError):  # none, so psutil need not be loaded
        os.waitpid(-1, os.WNOHANG)
        kill_descendants(os.getpid())


def _exit_after(socket_folder: SocketFolder, leads_group: bool) -> None:
    socket_folder.await_death(COORDINATOR)
    socket_folder.remove()
    kill_own_descendants()
    if leads_group:
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)
