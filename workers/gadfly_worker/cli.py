"""`gadfly-worker`. It reads its few flags with argparse, since every run waits for it to start."""

import argparse
import gc
import os
import signal
import sys
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path

from gadfly_core.batteries.loading import load_battery
from gadfly_core.errors import GadflyError, UsageError, notes_of
from gadfly_worker import lifeline
from gadfly_worker.job_loop import JobLoop
from gadfly_worker.messages import Failed, Hello, OtherProtocol
from gadfly_worker.socket_folder import SocketFolder
from gadfly_worker.sockets import Link

_LOOK_SECONDS = 0.05


def main() -> None:
    flags = _parser().parse_args()
    # What a battery prints must not mix with a command's results.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    signal.signal(signal.SIGTERM, _terminated)
    try:
        _work(flags)
    except (GadflyError, OSError) as error:
        if not flags.join:  # otherwise the coordinator says it
            print(f"gadfly-worker: {error}", *notes_of(error), sep="\n  ", file=sys.stderr)
        sys.exit(getattr(error, "status", 7))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        lifeline.kill_own_descendants()


def _terminated(number: int, _: object) -> None:
    # Not an exception: inside `observe`, that would become an opening and the worker would live.
    lifeline.kill_own_descendants()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gadfly-worker",
        description="Serve one service for `gadfly-coord run --listen DIR`, and exit with that "
        "run. Without --listen, a run starts its own workers.",
        epilog="Example: gadfly-worker --connect /tmp/pool --battery reader:Reader",
    )
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--connect", metavar="DIR", type=Path, help="the run's --listen folder")
    where.add_argument("--join", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--project", help=argparse.SUPPRESS)
    parser.add_argument("--name", help=argparse.SUPPRESS)
    parser.add_argument(
        "--battery", metavar="module:Class", help="a battery of your own; default: a shipped one"
    )
    parser.add_argument(
        "--service", metavar="HOST:PORT", help="serve only this; default: any that lacks a worker"
    )
    parser.add_argument("--config", metavar="FILE", help="settings to use in place of the run's")
    return parser


def _work(flags: argparse.Namespace) -> None:
    if not flags.battery:
        import_module("gadfly_core.batteries.http")  # while the coordinator reads its frames
    gc.freeze()  # the run waits for our exit, which would scan all that is imported
    # By hand, a battery is loaded first, so that its faults show with no run listening.
    own = load_battery(flags.battery) if flags.battery and flags.connect else None
    folder = SocketFolder(flags.join) if flags.join else _await_run(flags.connect.absolute())
    name = flags.name or f"gadfly-worker-{os.urandom(4).hex()}"
    folder.announce(name)
    with closing(Link(folder, name)) as link:
        lifeline.follow_coordinator(folder, is_parent=bool(flags.join))
        try:
            if flags.battery and flags.join:
                sys.path.insert(0, os.path.abspath(flags.project))  # tried after the current folder
                own = load_battery(flags.battery)
            link.send(Hello(own.name if own else None, flags.service))
            JobLoop(link, own, flags.config).serve()
        except GadflyError as error:
            link.send(Failed(str(error), notes_of(error)))
            raise
        except OtherProtocol as other:
            raise UsageError(f"the run speaks {other}", "Install one version in both.") from None


def _await_run(folder: Path) -> SocketFolder:
    if not SocketFolder.find(folder):
        print(f"Waiting for `gadfly-coord run --listen {folder}`.", file=sys.stderr, flush=True)
    while not (found := SocketFolder.find(folder)):
        time.sleep(_LOOK_SECONDS)
    return found
