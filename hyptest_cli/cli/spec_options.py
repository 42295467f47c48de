"""The flags that override a spec, for every command that takes one."""

from typing import Annotated, Any, NamedTuple

import typer

from hyptest_cli.cli.options import Dialect
from hyptest_cli.errors import InputError, quoted
lazy from hyptest_cli.spec.document import Document
lazy from hyptest_cli.spec.files import read_documents
lazy from hyptest_cli.spec.overrides import override_each
lazy from hyptest_cli.spec.yaml_tree import parse

Spec = Annotated[str, typer.Argument(metavar="SPEC", help="A YAML spec, or - for standard input.")]
Specs = Annotated[
    list[str], typer.Argument(metavar="SPEC...", help="YAML specs, or - for standard input.")
]


def _text(metavar: str, words: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=words)


class Overrides(NamedTuple):
    criterion: Annotated[
        str | None, _text("NAME", "bayes, map, ml, minimax or neyman-pearson (np).")
    ] = None
    samples: Annotated[str | None, _text("N", "Independent observations a decision.")] = None
    ties: Annotated[str | None, _text("HOW", "Of tied decisions: first, last or split.")] = None
    deterministic: Annotated[
        bool, typer.Option("--deterministic", help="The best rule that needs no coin.")
    ] = False
    priors: Annotated[str | None, _text("P,P", "As 0.3,0.7 or ill=1%,well=99%.")] = None
    true_priors: Annotated[str | None, _text("P,P", "Also judge the rule under these.")] = None
    observed: Annotated[
        str | None, _text("Y", "An observation to judge: 0.5, positive, 1,2 or mean=0.4.")
    ] = None
    set: Annotated[
        list[str] | None, _text("NAME=VALUE", "Change a parameter. Repeatable.", "--set")
    ] = None


Alpha = Annotated[
    str | None, _text("P", "The false-alarm limit of neyman-pearson.", "--alpha", "--pfa")
]


def pair(text: str, flag: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise InputError(f"{quoted(text)} is not of the form NAME=VALUE.", where=flag)
    return name, value


def _structure(text: str, flag: str) -> Any:
    """A flag's value: YAML in brackets, NAME=VALUE pairs, or plain text."""
    if text.startswith(("[", "{")):
        return next(parse(text, flag))[0]
    if "=" not in text[1:-1] or not (text[0].isalnum() or text[0] == "_"):
        return text
    pairs = [pair(item, flag) for item in text.split(",")]
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"{quoted(text)} gives a name twice. Keep one.", where=flag)
    return dict(pairs)


class SpecFlags(NamedTuple):
    overrides: Overrides
    dialect: Dialect
    alpha: Alpha = None

    def changes(self) -> dict[str, Any]:
        given = self.overrides._asdict() | {"alpha": self.alpha}
        changes: dict[str, Any] = {
            k: str(v).strip() for k, v in given.items() if v not in (None, False)
        }
        for key in changes.keys() & {"priors", "true_priors", "observed"}:
            value = _structure(changes[key], f"--{key.replace('_', '-')}")
            split = isinstance(value, str) and key != "observed"
            changes[key] = [item.strip() for item in value.split(",")] if split else value
        if changes.pop("set", None):
            changes["parameters"] = dict(pair(item, "--set") for item in self.overrides.set or ())
        return changes

    def read(self, *paths: str) -> list[Document]:
        changes = self.changes()
        dialect = {key: value for key, value in self.dialect._asdict().items() if value}
        if self.dialect.header is not None:
            dialect["header"] = str(self.dialect.header)
        documents = [each for path in paths for each in read_documents(path, self.dialect.encoding)]
        return override_each(documents, changes | dialect)

    def read_one(self, path: str) -> Document:
        first, *others = self.read(path)
        if others:
            message = f"this command takes one problem, and there are {len(others) + 1}."
            raise InputError(f"{message} Put it in a file of its own.", where=others[0].where(()))
        return first
