"""The `hiero` command that the package installs."""

import signal
import sys

from hiero import _native


def main() -> int:
    # Python would act on Ctrl-C only when the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(sys.argv[0], sys.argv[1:])
