"""`hyptest example` and `hyptest schema`."""

import sys
from pathlib import Path
from typing import Annotated
lazy import json

import typer

from hyptest_cli.errors import InputError, quoted, suggest
lazy from hyptest_cli.spec.json_schema import json_schema


def _examples() -> dict[str, Path]:
    """A wheel holds them inside the package, and a checkout beside it."""
    package = Path(__file__).parent.parent
    folder = (
        package / "examples" if (package / "examples").is_dir() else package.parent / "examples"
    )
    files = folder.glob("*.*")
    return dict(sorted((path.name.removesuffix(".yaml"), path) for path in files))


def example(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Which to print.")] = None,
) -> None:
    """List the example specs, or print one.

    \b
    Example:
      hyptest example screening > screening.yaml
    """
    known = _examples()
    if name is None:
        for each, path in known.items():
            lines = path.read_text(encoding="utf-8").splitlines()
            titles = (line[5:].strip() for line in lines if line.startswith("name:"))
            print(f"{each:<20}{next(titles, f'Data for the example {path.stem}')}")
    elif (wanted := name.lower().removesuffix(".yaml")) in known:
        sys.stdout.buffer.write(known[wanted].read_bytes())
    else:
        raise InputError(f"there is no example {quoted(name)}. {suggest(name, known)}")


def schema() -> None:
    """Print the JSON Schema of a spec, for editors.

    \b
    Example:
      hyptest schema > hyptest.schema.json
    """
    print(json.dumps(json_schema(), indent=2))
