"""Help that lists commands by task, and a command's flags by what they concern."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from typer.core import TyperCommand, TyperGroup

from hyptest_cli.cli.options import Dialect, Output
lazy from hyptest_cli.cli.spec_options import Overrides

type Entry = tuple[str, str]  # a command or flag, and its help

_WIDEST_NAME = 26  # Tuned: a longer flag has a line to itself, and leaves the help its room
_RAW_DATA = (
    "column",
    "column2",
    "paired",
    "group",
    "levels",
    "id",
    "success",
    "weight",
    "no_weight",
)


def _write(formatter: Any, sections: Mapping[str, Sequence[Entry]]) -> None:
    """Each section that has entries, with the help of all in one column."""
    names = [name for entries in sections.values() for name, _ in entries]
    width = min(max(map(len, names)), _WIDEST_NAME)
    for heading, entries in sections.items():
        if entries:
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), text) for name, text in entries], width)


class CommandsByTask(TyperGroup):
    """A subclass gives the names of the commands under each heading."""

    TASKS: ClassVar[Mapping[str, Collection[str]]]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        def entry(name: str) -> Entry:
            return name, self.commands[name].get_short_help_str(formatter.width)

        _write(formatter, {task: list(map(entry, names)) for task, names in self.TASKS.items()})


class FlagsByTopic(TyperCommand):
    """The flags that commands share stand under headings, after the command's own."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        flags = self.get_params(ctx)
        topics: dict[str, Collection[str]] = {
            "Changes to the spec": (*Overrides._fields, "pfa"),
            "Raw data": _RAW_DATA if any(flag.name == "by" for flag in flags) else (),
            "Many tests": ("by", "control", "batch", "keep", "adjust"),
            "Reading files": Dialect._fields,
            "Output": (*Output._fields, "plot", "exit_code", "explain"),
        }
        sections: dict[str, list[Entry]] = {name: [] for name in ("Arguments", "Options", *topics)}
        for flag in flags:
            names = {spelling.lstrip("-").replace("-", "_") for spelling in flag.opts}
            topic = next((topic for topic in topics if names & set(topics[topic])), "Options")
            if entry := flag.get_help_record(ctx):
                sections["Arguments" if flag.param_type_name == "argument" else topic].append(entry)
        _write(formatter, sections)
