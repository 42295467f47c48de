"""Importing polars safely. Call `polars_import_error` before importing any module that uses it.

Polars reads Parquet and data from Python, and parses and writes large amounts of text. It is
imported only for those, since a small input would spend longer on the import than on its rows.
"""

import os
import signal
import sys
import threading
import warnings
from functools import cache


@cache
def polars_import_error() -> str | None:
    """Import polars. If this processor cannot run it, return its advice instead.

    Polars only warns of a missing instruction set such as AVX2, and then dies on it.
    """
    if "polars" in sys.modules:
        return None
    # Without these, one column of such a type makes a whole Parquet file unreadable.
    os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Missing required CPU features", RuntimeWarning)
        try:
            import polars  # noqa: F401
        except RuntimeWarning as warning:
            return " ".join(str(warning).partition("Hint:")[0].split())
    # Its handler of Ctrl-C restarts a read that is waiting on a pipe. Python's own ends it.
    handler = signal.getsignal(signal.SIGINT)
    if handler is not None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, handler)
    return None
