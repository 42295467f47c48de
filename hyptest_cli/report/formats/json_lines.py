"""JSON Lines: an object for each result or row, at full precision."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from hyptest_cli.report.formats.base import Block, Format
from hyptest_cli.report.records import json_text
lazy from hyptest_cli.data.io.columns import JsonText


class JsonLines(Format):
    keeps_nesting = True

    def write_records(self, records: Sequence[Mapping[str, Any]]) -> None:
        for record in records:
            print(json_text(record))

    def write_rows(self, block: Block) -> None:
        def cell(value: Any) -> str:
            return (value or "null") if isinstance(value, JsonText) else json_text(value)

        keys = [f"{json.dumps(name)}: " for name in block.names]
        if block.frame is not None:
            block.frame.write_json(keys, cell)
            return
        objects = (", ".join(k + cell(v) for k, v in zip(keys, row)) for row in block.values())
        sys.stdout.write("".join(f"{{{pairs}}}\n" for pairs in objects))
