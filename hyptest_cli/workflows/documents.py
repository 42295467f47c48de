"""The inputs of a command: its document, and the file of data beside it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hyptest_cli.data.io.dialect import Dialect
from hyptest_cli.spec.document import Document


class DataFile(NamedTuple):
    path: str  # or - for standard input
    dialect: Dialect
    columns: Sequence[str] | None  # that hold the observation


def named_apart(documents: Sequence[Document]) -> dict[str | None, Document]:
    """Each spec under a name of its own; a spec that is alone needs none.

    Specs of one name are told apart by their files or, failing that, by their places among all.
    """
    if len(documents) == 1:
        return {None: documents[0]}
    stated = [str(each.content.get("name") or Path(each.source).stem) for each in documents]
    uses, files = Counter(stated), [each.source for each in documents]
    uses_in_file = Counter(zip(stated, files))
    named: dict[str | None, Document] = {}
    for number, (document, name) in enumerate(zip(documents, stated), 1):
        if uses[name] > 1:
            name += f" ({document.source if uses_in_file[name, document.source] == 1 else number})"
        while name in named:
            name += f" ({number})"
        named[name] = document
    return named


def without(document: Document, *keys: str) -> Document:
    return document._replace(content={k: v for k, v in document.content.items() if k not in keys})
