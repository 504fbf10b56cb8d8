"""Runs a long function of the native module in a child process.

Ctrl-C then ends it at once, and all its memory goes back to the system. A training may
be killed at any moment: it leaves an earlier model as it was, and the next one resumes.

The parent sends the call as a pickle. The child answers with pickled (kind, value)
messages, the last of which is a result or an error.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from io import BufferedReader
from typing import IO, Any, cast

from hiero import _native

# The child finds its modules exactly where the parent does.
START = "import sys; sys.path[:] = sys.argv[1:]; from hiero._child import serve; serve()"


def call(function: str, *arguments: object, progress: Callable[[str], object] | None = None) -> Any:
    request = pickle.dumps((function, arguments))
    command = [sys.executable, "-c", START, *map(str, sys.path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        requests, answers = cast(IO[bytes], child.stdin), cast(BufferedReader, child.stdout)
        try:
            requests.write(request)
            requests.flush()
            while answers.peek(1):
                kind, value = pickle.load(answers)
                if kind == "result":
                    return value
                if kind == "error":
                    raise value
                if kind == "warning":
                    warnings.warn(value, stacklevel=3)
                elif progress:
                    progress(value)
        finally:
            child.kill()
    raise RuntimeError(f"the process that ran {function}() ended with status {child.returncode}")


def serve() -> None:
    # The parent gets Ctrl-C too, and decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    function, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        _send("result", getattr(_native, function)(_send, *arguments))
    except Exception as error:
        _send("error", error)


def _send(kind: str, value: object) -> None:
    sys.stdout.buffer.write(pickle.dumps((kind, value)))
    sys.stdout.buffer.flush()


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
