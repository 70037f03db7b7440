"""The `sidecanary` command. Each module holds one command or group, and imports what is heavy only when it runs."""

import atexit
import gc
import io
import signal
import sys

from probes.errors import InputError, StoreError, describe_crash

BAD_USAGE, COULD_NOT_MEASURE = 2, 3


def main() -> None:
    # Collecting cycles, during imports and again at the exit, is a quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a model's words may not fit the terminal's encoding
    from proxy.cli.app import app

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that claims are given back, as after Ctrl-C
    try:
        app()
    except SystemExit as exited:
        # typer and rich exit with 1 when the reader of a pipe has left, which would read as drift.
        if isinstance(exited.__context__, BrokenPipeError):
            sys.exit(128 + signal.SIGPIPE)
        raise
    except InputError as error:
        _fail(str(error), BAD_USAGE)
    except StoreError as error:
        _fail(str(error), COULD_NOT_MEASURE)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), COULD_NOT_MEASURE)
    except Exception as error:
        # Python's own exit code, 1, would read as drift.
        _fail(f"crashed with {describe_crash(error)}; please report it", COULD_NOT_MEASURE)


def _fail(message: str, code: int) -> None:
    print(f"sidecanary: {message}", file=sys.stderr)
    sys.exit(code)
