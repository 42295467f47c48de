"""The output formats. `base.py` says how to write one."""

from importlib import import_module

from hyptest_cli.report.formats.base import Format

# The name that --format takes, and the format's `module.Class` here.
FORMATS = {
    "table": "terminal.Terminal",
    "json": "json_lines.JsonLines",
    "csv": "comma_separated.CommaSeparated",
    "markdown": "markdown.Markdown",
    "latex": "latex.Latex",
}


def open_format(name: str) -> Format:
    module, title = FORMATS[name].split(".")
    format: Format = getattr(import_module(f"{__name__}.{module}"), title)()
    return format
