"""A file or pipe as chunks of whole lines, in UTF-8 with line feeds.

Gzip, other encodings and other line ends are undone here, so no later step meets them.
"""

import codecs
import os
import select
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader
from typing import IO, cast
lazy import gzip
lazy import zlib

from hyptest_cli.data.io.signatures import (
    GZIP,
    SIGNATURE_BYTES,
    marked_encoding,
    not_text,
    refuse_binary,
)
from hyptest_cli.errors import InputError, quoted

MAX_LINE_BYTES = 8 << 20
MAX_ARRAY_BYTES = 256 << 20  # of a JSON array, which may be one line and is parsed whole

# Tuned: large chunks spread the fixed cost of each block, and small ones save memory. Parsed cells
# take more memory than their bytes, so between these two sizes a chunk aims at so many lines and
# cells, as estimated from a sample of the chunk before.
_FIRST_CHUNK_BYTES = 512 << 10
_CHUNK_BYTES = 4 << 20
_CHUNK_LINES = 150_000
_CHUNK_CELLS = 600_000
_SAMPLE_BYTES = 4096

# Tuned: these trade the delay of an answer against the size of the blocks from a pipe.
_PAUSE_S = 0.005  # a pipe silent for this long has sent what it has
_GATHER_S = 0.2  # the longest that a line waits for others to join its chunk
_PIPE_BYTES = 1 << 20  # the buffer that is asked for


class InMemory(str):
    """Data from Python, in the place of a path. The text is what errors call them.

    Two of one name may hold different data, so each equals only itself.
    """

    __slots__ = ("data", "with_index")
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__
    data: object
    with_index: bool  # whether the rows' labels or numbers come first, as pandas writes them

    @classmethod
    def named(cls, name: str, data: object, with_index: bool = False) -> InMemory:
        held = cls(name)
        held.data, held.with_index = data, with_index
        return held


def source_name(path: str) -> str:
    return "stdin" if path == "-" else str(path)


def check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or "utf-8")
    except LookupError, UnicodeError:
        message = f"{quoted(encoding)} is not a known encoding. Try cp1252 or utf-16."
        raise InputError(message, "encoding") from None


@contextmanager
def opened(path: str) -> Iterator[BufferedReader]:
    """The bytes of a file, or of standard input for `-`."""
    with ExitStack() as stack:
        if path == "-":
            if sys.stdin is None or sys.stdin.closed:
                raise InputError("no data: it is closed. Name a file.", where="stdin")
            yield cast(BufferedReader, sys.stdin.buffer)
            return
        try:
            file = stack.enter_context(open(path, "rb"))
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"cannot read it: {cause}. Check the path.", where=path) from None
        yield file


def _file_size(file: BufferedReader) -> int | None:
    """The size of a regular file; None for a pipe or terminal."""
    status = os.fstat(file.fileno())
    return status.st_size if stat.S_ISREG(status.st_mode) else None


class Peeked:
    """A stream whose first bytes, its `start`, have been looked at and are still to be read.

    A pipe may deliver a signature a byte at a time, so this waits for all of it. It does not wait
    past the end of a first line, which may be a whole observation.
    """

    def __init__(self, read1: Callable[[int], bytes]) -> None:
        self._read1, self._ended, self.start = read1, False, b""
        while len(self.start) < SIGNATURE_BYTES and not self._ended and not self._has_a_line():
            self.start += self._more(_SAMPLE_BYTES)
        self.unread = self.start

    def _has_a_line(self) -> bool:
        return b"\n" in self.start or b"\r" in self.start

    def _more(self, size: int) -> bytes:
        piece = b"" if self._ended else self._read1(size)  # a terminal signals its end only once
        self._ended = not piece
        return piece

    def read1(self, size: int) -> bytes:
        """Whatever has arrived, up to `size` bytes."""
        piece, self.unread = self.unread[:size], self.unread[size:]
        return piece or self._more(size)

    def read(self, size: int) -> bytes:
        pieces = []
        while size > 0 and (piece := self.read1(size)):
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)


def _widen_pipe(file: BufferedReader) -> None:
    """A larger buffer makes for fewer, longer reads. Only Linux has the setting."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl  # Windows has no such module

        fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _unzipped(stream: Peeked, name: str) -> Peeked:
    unzipped = gzip.GzipFile(fileobj=cast(IO[bytes], stream), mode="rb")  # it only calls `read`

    def read1(size: int) -> bytes:
        try:
            return unzipped.read1(size)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            message = f"the gzip data are damaged: {error}. Compress or fetch it again."
            raise InputError(message, where=name) from None

    return Peeked(read1)


class Chunks:
    """Iterates over UTF-8 chunks that end in a line feed.

    The chunks depend on the bytes alone, so that every sum over them rounds in the same way,
    unless a pipe is answered `line_by_line`. Then a chunk is whatever has arrived, and an empty
    one comes before any wait, as the signal to finish the rows in hand.
    """

    def __init__(
        self,
        file: BufferedReader,
        stream: Peeked,
        name: str,
        encoding: str | None,
        line_by_line: bool,
    ) -> None:
        check_encoding(encoding)
        self.file, self.name, self.size = file, name, _file_size(file)
        self._is_interactive = line_by_line and self.size is None
        if self.size is None:
            _widen_pipe(file)
        self.stream = _unzipped(stream, name) if stream.start.startswith(GZIP) else stream
        refuse_binary(self.stream.start, name)
        self.encoding = encoding or marked_encoding(self.stream.start)
        self.decoder = codecs.getincrementaldecoder(self.encoding)() if self.encoding else None

    def _must_wait(self) -> bool:
        if not self._is_interactive or self.stream.unread:
            return False
        try:
            return not select.select([self.file], [], [], _PAUSE_S)[0]
        except OSError:  # Windows cannot ask a pipe
            return True

    def _read_up_to(self, wanted: int) -> bytes:
        pieces: list[bytes] = []
        due = time.monotonic() + _GATHER_S
        while wanted > 0 and (piece := self.stream.read1(wanted)):
            pieces.append(piece)
            wanted -= len(piece)
            if self._must_wait() or (self._is_interactive and time.monotonic() > due):
                break
        return b"".join(pieces)

    def _as_utf8(self, raw: bytes) -> bytes:
        try:
            return self.decoder.decode(raw, not raw).encode() if self.decoder else raw
        except UnicodeError:
            raise not_text(b"", self.name, self.encoding) from None

    def _check_length(self, line: bytes) -> None:
        is_array = line[:64].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")
        if len(line) > (limit := MAX_ARRAY_BYTES if is_array else MAX_LINE_BYTES):
            message = f"a line is over the limit of {limit >> 20} MB. Put a row on each."
            raise InputError(message, where=self.name)

    def __iter__(self) -> Iterator[bytes]:
        wanted = _FIRST_CHUNK_BYTES
        partial_line = b""
        after_return = False  # whether the last read may have ended in the middle of a \r\n
        while True:
            if self._must_wait():
                yield b""
            raw = self._read_up_to(wanted)
            data = self._as_utf8(raw)
            if data:
                ends_in_return = data.endswith(b"\r")
                data = _with_line_feeds(data.removeprefix(b"\n") if after_return else data)
                after_return = ends_in_return
            if not raw:
                break
            if end := data.rfind(b"\n") + 1:
                yield b"".join((partial_line, memoryview(data)[:end]))
                partial_line = data[end:]
            else:
                partial_line += data
                self._check_length(partial_line)
            wanted = _next_chunk_bytes(data[:_SAMPLE_BYTES])
        if last_line := partial_line + data:
            yield last_line + b"\n"


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _next_chunk_bytes(sample: bytes) -> int:
    lines, cells = sample.count(b"\n"), 1 + sum(map(sample.count, (b",", b";", b"\t")))
    share_of_a_chunk = max(lines / _CHUNK_LINES, cells / _CHUNK_CELLS)
    return max(min(_CHUNK_BYTES, int(len(sample) / share_of_a_chunk)), _FIRST_CHUNK_BYTES)


def decoded(chunk: bytes, name: str, line: int) -> Iterator[str]:
    """The chunk's text. If a line is not UTF-8, the lines above it still come first."""
    try:
        yield chunk.decode()
    except UnicodeDecodeError as error:
        yield chunk[: chunk.rfind(b"\n", 0, error.start) + 1].decode()
        line += chunk.count(b"\n", 0, error.start)
        raise not_text(chunk, f"{name}, line {line}") from None
