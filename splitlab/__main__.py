"""Start the command line, with no traceback for Ctrl-C or a closed stream."""

import gc
import os
import signal
import sys


def main() -> int:
    if sys.stderr is None:  # Messages would go to standard output, among the predictions.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        if sys.argv[1:2] == ["predict"]:
            print("splitlab: error: standard output is closed, so the predictions have nowhere to go.", file=sys.stderr)
            return 1
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    # Only a host needs to notice new code.
    os.environ.setdefault("STREAMLIT_SERVER_FILE_WATCHER_TYPE", "none")

    # There is nothing to tidy yet, and some libraries turn KeyboardInterrupt into an ImportError.
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # What is imported stays to the end, so searching it for garbage, now and at exit, only takes time.
    gc.disable()
    from splitlab import cli

    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGINT, handler)
    try:
        return cli.main()
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # Python would try again at exit, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


if __name__ == "__main__":
    sys.exit(main())
