"""The pieces from which schemas are built, and pydantic's errors put into users' words.

A schema checks a document's lists, mappings and strings, and converts the strings to numbers,
switches or choices. For example:

    check = validator(closed({"sd": FLOAT, "names": many(LABEL)}, required=["sd"]))
    check({"sd": "2 * a"}, {"a": 3})  # {"sd": 6.0}

The first fault becomes an `InputError` that carries the path of its key. The same schemas also give
the JSON Schema. They use pydantic's core directly, since importing its model classes takes longer
than solving most problems.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from pydantic_core import ErrorDetails, SchemaValidator, ValidationError
from pydantic_core import core_schema as cs

from hyptest_cli.errors import InputError, Key, quoted, suggest
from hyptest_cli.spec.document import NULLS
from hyptest_cli.spec.numbers import Number, evaluate, evaluate_float, plain_floats

type Schema = Any  # a pydantic core schema
_USUAL_NAMES = {  # what other tools and textbooks call a key
    **dict.fromkeys(["sigma", "std", "stdev", "stddev", "scale"], ("sd", "scale")),
    **dict.fromkeys(["mu", "loc", "mean"], ("mean", "location")),
    "lambda": ("rate", "mean"),
    **dict.fromkeys(["loss", "losses"], ("costs",)),
    "var": ("variance",),
    "cov": ("covariance",),
    "pfa": ("alpha",),
    "null": ("null_hypothesis",),
    "n": ("samples",),
    "utilities": ("gains",),
}
_BRANCH = "\0"  # marks the steps of an error's path that are no keys of the spec


def _scalar(read: Callable[[str, Any], object], what: str, json_schema: dict[str, Any]) -> Schema:
    """A scalar, converted by `read(text, parameters)`. `what` is as in "a number"."""

    def check(value: object, info: cs.ValidationInfo) -> object:
        if not isinstance(value, str) or not value:
            raise ValueError(f"{_shown(value)} is not {what}. Give {what} here.")
        try:
            return read(value, info.context)
        except InputError as error:
            raise ValueError(error.message) from None

    def describe(_schema: Schema, _handler: object) -> dict[str, Any]:
        return dict(json_schema)

    return cs.with_info_plain_validator_function(
        check, metadata={"pydantic_js_functions": [describe]}
    )


def _whole(text: str, parameters: Mapping[str, Number]) -> int:
    value = evaluate(text, parameters)
    if value != int(value):
        raise InputError(f"{quoted(text)} is not a whole number. Give one.")
    return int(value)


def _switch(text: str, _parameters: object) -> bool:
    if text.lower() not in ("true", "false", "yes", "no", "on", "off"):
        raise InputError(f"{quoted(text)} is neither true nor false. Give one of the two.")
    return text.lower() in ("true", "yes", "on")


_NUMERIC = {"type": ["number", "string"]}
NUMBER = _scalar(evaluate, "a number", _NUMERIC)  # exact where it was typed so
FLOAT = _scalar(evaluate_float, "a number", _NUMERIC)
OPTIONAL_FLOAT = _scalar(
    lambda text, parameters: None if text in NULLS else evaluate_float(text, parameters),
    "a number or null",
    {"type": ["number", "string", "null"]},
)
WHOLE = _scalar(_whole, "a whole number", _NUMERIC)
SWITCH = _scalar(_switch, "true or false", {"type": "boolean"})
LABEL = _scalar(lambda text, _: text, "a name", {"type": ["string", "number", "boolean", "null"]})
EXPRESSION = _scalar(lambda text, _: text, "a number or an expression", _NUMERIC)
TEXT = cs.str_schema()  # which may be empty


def choice(*names: str, **aliases: str) -> Schema:
    """One of some words, in any letter case, with - and _ alike. An alias gives its target."""
    known = {name: name for name in names} | aliases
    folded = {key.replace("_", "-"): name for key, name in known.items()}

    def read(text: str, _parameters: object) -> str:
        key = text.lower().replace("_", "-").replace(" ", "-")
        if key not in folded:
            raise InputError(f"{quoted(text)} is not a choice here. {suggest(text, known)}")
        return folded[key]

    return _scalar(read, "one word", {"enum": list(known)})


def many(item: Schema) -> Schema:
    """A list of one or more."""
    return cs.list_schema(item, min_length=1, fail_fast=True)


def matrix(cell: Schema, most_exact: int) -> Schema:
    """Rows of numbers. With over `most_exact` cells, plain decimals are read as floats, in bulk."""

    def check(rows: Any, check_each: Callable[[Any], Any]) -> Any:
        if isinstance(rows, list) and rows:
            if not_rows := [row for row in rows if not isinstance(row, list)]:
                raise ValueError(
                    f"{_shown(not_rows[0])} is no row. Write a matrix as [[1, 0], [0, 1]]."
                )
            large = len(rows) * len(rows[0]) > most_exact
            if large:
                floats = list(map(plain_floats, rows))
                if all(floats):
                    return floats
        return check_each(rows)

    return cs.no_info_wrap_validator_function(check, many(many(cell)))


def named(item: Schema) -> Schema:
    """A mapping of one or more, under names that the user chooses."""
    return cs.dict_schema(cs.str_schema(), item, min_length=1)


def either(
    *, text: Schema | None = None, items: Schema | None = None, mapping: Schema | None = None
) -> Schema:
    """A value that may take several forms, told apart by its YAML type."""
    forms = {"a single value": text, "a list": items, "a mapping": mapping}
    allowed = {_BRANCH + form: schema for form, schema in forms.items() if schema is not None}

    def form_of(value: object) -> str:
        if isinstance(value, dict):
            return _BRANCH + "a mapping"
        return _BRANCH + ("a list" if isinstance(value, list) else "a single value")

    return cs.tagged_union_schema(
        allowed,
        form_of,
        custom_error_type="form",
        custom_error_message=" or ".join(form.lstrip(_BRANCH) for form in allowed),
    )


def closed(
    fields: Mapping[str, Schema],
    required: Collection[str] = (),
    descriptions: Mapping[str, str] | None = None,
) -> Schema:
    """A mapping with these keys and no others. The `descriptions` are for the JSON Schema."""

    def refuse_unknown(value: object) -> object:
        if not isinstance(value, dict):
            return value  # and the schema below refuses it
        for key in value:
            if key not in fields:
                meant = [name for name in _USUAL_NAMES.get(key.lower(), ()) if name in fields]
                hint = suggest(meant[0] if meant else key, fields)
                raise _UnknownKeyError(f"{quoted(key)} is not a key here. {hint}", key)
        return value

    def field(name: str) -> cs.TypedDictField:
        note = {"description": descriptions[name]} if descriptions else {}
        return cs.typed_dict_field(
            fields[name], required=name in required, metadata={"pydantic_js_updates": note}
        )

    keys = cs.typed_dict_schema({name: field(name) for name in fields}, extra_behavior="forbid")
    return cs.no_info_before_validator_function(refuse_unknown, keys)


# The keys that state the form of a data file, as in `data.io.dialect.Dialect`.
DIALECT = {
    "delimiter": TEXT,
    "decimal": LABEL,
    "encoding": LABEL,
    "header": SWITCH,
    "missing": either(text=TEXT, items=cs.list_schema(TEXT)),
}


class _UnknownKeyError(ValueError):
    """Its arguments are the message and the key, so that the error points to that key's line."""


def _shown(value: object) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    return quoted(value) if value else "an empty value"


def _translate(details: ErrorDetails) -> InputError:
    key: Key = tuple(step for step in details["loc"] if not str(step).startswith(_BRANCH))
    kind = details["type"]
    if kind == "value_error":
        message, *inner = details["ctx"]["error"].args
        return InputError(message, *key, *inner)
    if kind == "missing":
        return InputError(f"the key '{key[-1]}' is missing. Add it.", *key[:-1])
    if kind == "too_short":
        return InputError("it is empty. Give at least one entry.", *key)
    wanted = {
        "list_type": "a list, as in [1, 2]",
        "dict_type": "a mapping, as in {name: value}",
        "string_type": "text",
    }
    message = (
        f"{_shown(details['input'])} does not fit here. Give {wanted.get(kind, details['msg'])}."
    )
    return InputError(message, *key)


def validator(schema: Schema) -> Callable[[Any, Mapping[str, Number]], Any]:
    """A function from a document's values and its parameters to checked, converted values."""
    check = SchemaValidator(schema).validate_python

    def validate(value: Any, parameters: Mapping[str, Number]) -> Any:
        try:
            return check(value, context=parameters)
        except ValidationError as error:
            raise _translate(error.errors(include_url=False)[0]) from None

    return validate
