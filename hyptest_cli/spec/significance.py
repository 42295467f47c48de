"""A significance test or a power analysis as a spec: `test`, and then the flags as keys.

`test` is a name in the registry, or `power` with the key `of`, or both in one as `power ttest`. The
schema of each is made from its options.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from hyptest_cli.data.io.dialect import StatedDialect
from hyptest_cli.errors import under
from hyptest_cli.significance import options as kinds
from hyptest_cli.significance.comparisons import MARGINS, WITHIN
from hyptest_cli.significance.power.inputs import POWER_OPTIONS, PowerInputs
from hyptest_cli.significance.registry import TESTS, definition_of, tests_with_power
from hyptest_cli.spec import validation as form
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.number_lists import read_numbers
from hyptest_cli.spec.numbers import Number, evaluate
from hyptest_cli.spec.plot import PLOT
from hyptest_cli.spec.requests import TestRequest, options_of, request_for
from hyptest_cli.spec.validation import Schema, choice, closed, either, many, validator

_POWER = "power"
_NAMES = either(text=form.LABEL, items=many(form.LABEL))


def _all_kinds() -> list[str]:
    """Every value of the key `test`."""
    return [*TESTS, _POWER, *(f"{_POWER}-{test}" for test in tests_with_power())]


def _kind_of(document: Document) -> str:
    kind = document.content["test"]
    if isinstance(kind, str) and kind in TESTS:  # then no other test need be imported
        return kind
    with under("test"):
        return _kind_validator()(kind, {})


@cache
def _kind_validator() -> Callable[..., str]:
    return validator(choice(*_all_kinds()))


@cache
def _options(kind: str) -> list[kinds.Option]:
    return options_of(definition_of(kind)) if kind in TESTS else POWER_OPTIONS


def _form(option: kinds.Option) -> Schema:
    match option:
        case kinds.Number():
            return form.FLOAT
        case kinds.Switch():
            return form.SWITCH
        case kinds.Choice():
            return choice(**option.spellings)
        case kinds.NumberTable():
            return either(text=form.LABEL, items=many(_NAMES))
        case kinds.Text():
            return form.LABEL
    return _NAMES


def _forms(kind: str) -> dict[str, Schema]:
    forms = {
        "test": choice(kind, **{kind.replace("-", " "): kind}),
        "name": form.LABEL,
        "parameters": form.named(form.NUMBER),
        "plot": PLOT,
    }
    if kind == _POWER:
        forms["of"] = choice(*tests_with_power())
    return forms | {option.name: _form(option) for option in _options(kind)} | form.DIALECT


def _schema(kind: str) -> Schema:
    return closed(_forms(kind), required=["test", "of"])


@cache
def _validator(kind: str) -> Callable[..., Any]:
    return validator(_schema(kind))


def keys_of(kind: str) -> list[str]:
    return list(_forms(kind))


def schemas() -> list[Schema]:
    """The schema of each kind of test spec."""
    return list(map(_schema, _all_kinds()))


def number_keys(document: Document) -> list[str]:
    """The keys of this document's test that take a number."""
    with document.locating():
        options = _options(_kind_of(document))
    return [option.name for option in options if isinstance(option, kinds.Number)]


def _located(path: str, document: Document) -> str:
    return path if path == "-" else document.located(path)


def read_test(document: Document, parameters: Mapping[str, Number]) -> TestRequest | PowerInputs:
    kind = _kind_of(document)
    content = {key: value for key, value in document.content.items() if key != "parameters"}
    values = _validator(kind)(content, parameters)
    values.pop("plot", None)
    dialect = StatedDialect(**{key: values.pop(key) for key in form.DIALECT if key in values})
    given = {key: value for key, value in values.items() if value is not False}  # off is not given
    if kind not in TESTS:
        given["test"] = given.pop("of", None) or kind.partition("-")[2]
        if WITHIN.name in given:
            given[WITHIN.name] = read_numbers(WITHIN, given[WITHIN.name], parameters)
        return PowerInputs(typed={name: str(content.get(name, "")) for name in MARGINS}, **given)

    typed = {}
    for option in _options(kind):
        name = option.name
        if name not in given:
            continue
        if isinstance(option, kinds.Number) and option.keeps_text:
            text = content[name]
            typed[name] = text if "%" in text else str(evaluate(text, parameters))
        elif isinstance(option, kinds.NumberList | kinds.NumberTable):
            typed[name] = str(content[name])
            given[name] = read_numbers(option, given[name], parameters)
        elif isinstance(option, kinds.RepeatedText) and isinstance(given[name], str):
            given[name] = [given[name]]
    if given.get("weight", "").lower() == "false":
        del given["weight"]
        given["no_weight"] = True
    if "data" in given:
        given["data"] = [_located(path, document) for path in given["data"]]
    if "batch" in given:
        given["batch"] = _located(given["batch"], document)
    return request_for(definition_of(kind), given, typed, dialect)
