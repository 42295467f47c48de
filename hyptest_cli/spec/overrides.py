"""Changes that flags make to a document."""

from collections.abc import Mapping, Sequence
from typing import Any

from hyptest_cli.errors import InputError, Key, quoted, suggest
from hyptest_cli.spec.document import Document


def override(document: Document, changes: Mapping[str, Any], flag: str | None = None) -> Document:
    """The document with some top-level keys replaced.

    The key `parameters` is an exception: it replaces single parameters, which must exist. A later
    error in a replaced key names the flag and not the file. That is `flag` if given, as for a
    sweep, and otherwise the flag named after the key.
    """
    content = dict(document.content)
    flags: dict[Key, str] = dict(document.flags)
    for key, value in changes.items():
        if key == "parameters":
            content[key] = _with_parameters_set(document, value, flag or "--set")
            for name in value:
                flags[key, name] = f"{flag or '--set'} {name}"
        else:
            content[key] = value
            flags[key,] = flag or f"--{key.replace('_', '-')}"
    if "test" not in content:
        _reconcile_criterion(content, changes)
    return document._replace(content=content, flags=flags)


def override_each(documents: Sequence[Document], changes: Mapping[str, Any]) -> list[Document]:
    """A parameter is set in the documents that have it. Some document must."""
    stated = (document.content.get("parameters") for document in documents)
    owned = [names if isinstance(names, dict) else {} for names in stated]
    others = dict(changes)
    given = others.pop("parameters", {})
    unknown = given.keys() - {name for names in owned for name in names}
    changed = []
    for document, names in zip(documents, owned):
        own = {name: value for name, value in given.items() if name in unknown or name in names}
        changed.append(override(document, others | ({"parameters": own} if own else {})))
    return changed


def _with_parameters_set(
    document: Document, values: Mapping[str, Any], flag: str
) -> dict[str, Any]:
    stated = document.content.get("parameters")
    known = stated if isinstance(stated, dict) else {}
    for name in values:
        if name not in known:
            message = f"{document.source} has no parameter {quoted(name)}. {suggest(name, known)}"
            raise InputError(message, where=flag)
    return {**known, **values}


def _reconcile_criterion(content: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """`--alpha` alone selects Neyman-Pearson, and another `--criterion` drops the spec's alpha."""
    if "alpha" in changes and "criterion" not in changes:
        content["criterion"] = "neyman-pearson"
    elif "criterion" in changes and "alpha" not in changes:
        # A loose match will do, since the schema later refuses any wrong spelling.
        is_neyman_pearson = str(changes["criterion"]).lower().startswith(("np", "neyman"))
        if not is_neyman_pearson:
            content.pop("alpha", None)
