"""The commands as functions. Each runs its command's own code, and keeps what that would write."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import Any, Literal

lazy import yaml

from hyptest_cli.data.io.dialect import StatedDialect
from hyptest_cli.data.io.source import InMemory
from hyptest_cli.errors import HyptestError, InputError, quoted, suggest
from hyptest_cli.report.destination import Destination
from hyptest_cli.report.formats.collected import Collected, Rows
from hyptest_cli.report.results import write_results
from hyptest_cli.spec.document import Document, from_python
from hyptest_cli.spec.files import read_documents
from hyptest_cli.spec.overrides import override_each
from hyptest_cli.workflows.documents import DataFile
from hyptest_cli.workflows.solve import solve_for_fields
lazy from hyptest_cli.report.curves import write_curves
lazy from hyptest_cli.report.rows import RowWriter
lazy from hyptest_cli.report.sweep import SweepWriter
lazy from hyptest_cli.spec.validation import DIALECT, FLOAT, WHOLE, Schema, closed, validator
lazy from hyptest_cli.workflows.curve import curves
lazy from hyptest_cli.workflows.decide import decide_rows
lazy from hyptest_cli.workflows.design_curve import find_each
lazy from hyptest_cli.workflows.evaluate import evaluate_rule
lazy from hyptest_cli.workflows.find import find_value
lazy from hyptest_cli.workflows.fit import fit_spec
lazy from hyptest_cli.workflows.sweep import sweep_specs

type Spec = str | os.PathLike[str] | Mapping[str, Any]
type Specs = Spec | Sequence[Spec]
# A path, a data frame of pandas or polars, a mapping of columns, a list of rows, or an array.
type Data = Any
type Names = str | Iterable[str] | None
type Values = str | float | Iterable[float]  # text is as on the command line, such as "0:20:0.5"

_CURVES = ("roc", "risk", "tradeoff")
_MODELS = ("naive-bayes", "lda", "qda")
_KEYWORDS = {"get": "fields", "set": "parameters", "column": "columns"}  # the rest are as the flags


class FittedSpec(dict[str, Any]):
    """What `fit` gives: a spec as a mapping, to which you may add costs or any other key."""

    _fitted: str

    @property
    def text(self) -> str:
        """The spec in YAML. Until it is changed, that is what the command prints."""
        content = from_python(self).content
        if content == from_python(_loaded(self._fitted)).content:
            return self._fitted
        tree = yaml.representer.SafeRepresenter(default_flow_style=None, sort_keys=False)  # type: ignore[arg-type]
        # Every value is text by now, and BaseDumper quotes none for looking like a number.
        return yaml.serialize(
            tree.represent_data(content), Dumper=yaml.BaseDumper, allow_unicode=True
        )

    @property
    def notes(self) -> list[str]:
        return self["notes"]


def _naming_keywords[**Arguments, Answer](
    function: Callable[Arguments, Answer],
) -> Callable[Arguments, Answer]:
    """An error that the command would lay to a flag names the keyword in its place."""

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        try:
            return function(*arguments, **keywords)
        except HyptestError as error:
            if error.where.startswith("--"):
                flag, *parameter = error.where.removeprefix("--").split(" ", 1)
                error.where = ".".join([_KEYWORDS.get(flag, flag.replace("-", "_")), *parameter])
            raise

    return call


@_naming_keywords
def solve(spec: Specs, *, fields: Names = None, **overrides: Any) -> Rows:
    """Solve a problem or run a test: the records of `hyptest solve --json`.

    `spec` is a path or a mapping, or a list of them. `fields` names the only fields to compute,
    as `--get` does. Other keywords override the spec's keys; `parameters` overrides single ones.
    """
    destination, rows = _collecting(fields)
    results = [solve_for_fields(each, destination.fields) for each in _documents(spec, overrides)]
    write_results(results, destination)
    return rows


@_naming_keywords
def sweep(
    spec: Specs, vary: Mapping[str, Values], *, fields: Names = None, **overrides: Any
) -> Rows:
    """A row for each point of a grid, such as `vary={"snr_db": range(20)}`, and each spec.

    The last name varies fastest. The other arguments are those of `solve`.
    """
    destination, rows = _collecting(fields)
    writer = SweepWriter(destination, None)
    sweep_specs(_documents(spec, overrides), _axes(vary, "vary"), writer)
    writer.finish(plot=None)
    return rows


@_naming_keywords
def find(
    spec: Specs,
    vary: Mapping[str, Values],
    target: Mapping[str, float | str],
    *,
    over: Mapping[str, Values] | None = None,
    fields: Names = None,
    **overrides: Any,
) -> Rows:
    """The lowest value in a range, `vary={"snr_db": (0, 20)}`, that meets a `target={field: 0.9}`.

    One search gives the solution there, with `found`. With `over`, which is like the `vary` of
    `sweep`, or with several specs, each search gives a row, empty if the target is out of reach.
    """
    destination, rows = _collecting(fields)
    documents = _documents(spec, overrides)
    sought, goal = _one(_axes(vary, "vary", ":"), "vary"), _one(_axes(target, "target"), "target")
    grid = [] if over is None else _axes(over, "over")
    if len(documents) == 1 and not grid:
        write_results([find_value(documents[0], sought, goal)], destination)
    else:
        writer = SweepWriter(destination, goal)
        find_each(documents, sought, goal, grid, writer)
        writer.finish(plot=None)
    return rows


@_naming_keywords
def curve(
    spec: Specs,
    kind: Literal["roc", "risk", "tradeoff"] = "roc",
    *,
    fields: Names = None,
    **overrides: Any,
) -> Rows:
    """A row for each point of a curve, with the spec's `name` if there are several.

    `fields` may also name those of the whole curve, such as `auc`. If it names no others, there is
    one row for each spec.
    """
    _check_choice(kind, _CURVES, "kind")
    destination, rows = _collecting(fields)
    traced = curves(_documents(spec, overrides), kind, False, destination.format.write_note)
    write_curves(traced, destination, plot=None, prefer_points=True)
    return rows


@_naming_keywords
def decide(
    spec: Spec,
    data: Data,
    *,
    columns: Names = None,
    seed: int | None = None,
    fields: Names = None,
    **overrides: Any,
) -> Rows:
    """The rows of `data`, each with the optimal rule's `decision` and each state's posterior.

    Under a `sequential` test, each has the running sum `log_lr` in place of the posteriors.
    `columns` names those that hold the observation, and `seed` makes a randomized rule repeatable.
    The keywords `delimiter`, `decimal`, `encoding`, `header` and `missing` describe the data.
    """
    destination, rows = _collecting(fields)
    document, file = _beside_data(spec, data, columns, overrides)
    with RowWriter(destination) as writer:
        tell = destination.format.write_note
        seed = None if seed is None else _seed(seed)
        decide_rows(document, file, seed, lambda block: writer.write(*block), tell)
    return rows


@_naming_keywords
def fit(
    data: Data,
    label: str,
    *,
    columns: Names = None,
    model: Literal["naive-bayes", "lda", "qda"] = "naive-bayes",
    smoothing: float = 1.0,
    **dialect: Any,
) -> FittedSpec:
    """A spec fitted to rows whose true state is in the column `label`, for any function here.

    `columns` names the features, and `smoothing` is added to each count of a text column. The other
    keywords describe the data, as in `decide`.
    """
    _check_choice(model, _MODELS, "model")
    added = _checked({"smoothing": str(smoothing)}, {"smoothing": FLOAT})["smoothing"]
    text = fit_spec(_file(data, columns, dialect), _column(label), model, added)
    spec = FittedSpec(_loaded(text))
    spec._fitted = f"{text}\n"
    return spec


@_naming_keywords
def evaluate(
    spec: Spec,
    data: Data,
    label: str,
    *,
    columns: Names = None,
    seed: int = 0,
    fields: Names = None,
    **overrides: Any,
) -> Rows:
    """One record of the optimal rule's errors on rows whose true state is in the column `label`.

    The other arguments are those of `decide`.
    """
    destination, rows = _collecting(fields)
    document, file = _beside_data(spec, data, columns, overrides)
    tell = destination.format.write_note
    write_results([evaluate_rule(document, file, _column(label), _seed(seed), tell)], destination)
    return rows


def _collecting(fields: Names) -> tuple[Destination, Rows]:
    format = Collected()
    return Destination(format, _names(fields)), format.rows


def _names(names: Names) -> list[str] | None:
    if names is None:
        return None
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [str(names)]
    return list(map(str, names)) or None


def _column(label: object) -> str:
    if isinstance(label, Iterable) and not isinstance(label, str):
        hint = "Put them beside the features, as with frame.assign(state=labels), and give 'state'."
        raise InputError(f"give the name of a column, not the labels themselves. {hint}", "label")
    return str(label)


def _loaded(text: str) -> dict[str, Any]:
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _check_choice(given: str, choices: Sequence[str], argument: str) -> None:
    if str(given) not in choices:
        raise InputError(f"{quoted(given)} is not known. {suggest(str(given), choices)}", argument)


def _checked(keywords: Mapping[str, Any], forms: Mapping[str, Schema]) -> Any:
    """Keywords that are no keys of a spec, read as if they were."""
    return validator(closed(forms))(from_python(keywords).content, {})


def _seed(seed: int) -> int:
    if (whole := _checked({"seed": str(seed)}, {"seed": WHOLE})["seed"]) < 0:
        raise InputError(f"{whole} is negative. Give 0 or more.", "seed")
    return int(whole)


def _documents(spec: Specs, overrides: Mapping[str, Any]) -> list[Document]:
    documents = []
    for each in spec if isinstance(spec, list | tuple) and spec else [spec]:
        if isinstance(each, Mapping):
            documents.append(from_python(each))
        elif isinstance(each, str | os.PathLike):
            documents += read_documents(os.fspath(each))
        else:
            raise InputError(f"{quoted(each)} is no spec. Give a path or a mapping.", "spec")
    changes = from_python(overrides)
    if not isinstance(changes.content.get("parameters", {}), dict):
        raise InputError("give a mapping of names to values.", "parameters")
    documents = [each._replace(tables={**each.tables, **changes.tables}) for each in documents]
    return override_each(documents, changes.content)


def _file(data: Data, columns: Names, dialect: Mapping[str, Any]) -> DataFile:
    stated = _checked(dialect, DIALECT)
    path = os.fspath(data) if isinstance(data, str | os.PathLike) else InMemory.named("data", data)
    return DataFile(path, StatedDialect(**stated), _names(columns))


def _beside_data(
    spec: Spec, data: Data, columns: Names, keywords: dict[str, Any]
) -> tuple[Document, DataFile]:
    dialect = {key: keywords.pop(key) for key in StatedDialect._fields if key in keywords}
    document = _one(_documents(spec, keywords), "spec")
    return document, _file(data, columns, dialect)


def _one[Item](items: Sequence[Item], argument: str) -> Item:
    if len(items) != 1:
        raise InputError(f"there must be one, and there are {len(items)}.", argument)
    return items[0]


def _axes(given: Mapping[str, Values], argument: str, mark: str = ",") -> list[tuple[str, str]]:
    """Each name with its values as they would be typed, so that 0.1 is exactly a tenth."""
    if not isinstance(given, Mapping) or not given:
        raise InputError("give a mapping of names to their values.", argument)
    return [(str(name), _typed(values, mark)) for name, values in given.items()]


def _typed(values: Values, mark: str) -> str:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return str(values)
    return mark.join(map(str, values))
