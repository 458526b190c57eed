"""`cfn init rust`. Needs the plugin installed, and cargo-cfn on the PATH."""

from __future__ import annotations

import json
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from rpdk.core.data_loaders import resource_json
from rpdk.core.project import Project

TYPE_NAME = "Test::Plugin::Thing"


def schema_after_init(existing: str | None) -> str:
    """Runs `cfn init rust` in a folder that has this schema, or none."""
    with TemporaryDirectory() as folder:
        schema = Path(folder, "test-plugin-thing.json")
        if existing is not None:
            schema.write_text(existing, encoding="utf-8")
        Project(root=folder).init(TYPE_NAME, "rust")
        return schema.read_text(encoding="utf-8")


class InitTest(unittest.TestCase):
    def test_the_sample_of_cfn_gives_way_to_ours(self) -> None:
        self.assertNotIn("TPSCode", schema_after_init(None))

    def test_a_schema_that_grew_out_of_the_sample_is_kept(self) -> None:
        schema = resource_json("rpdk.core", "data/examples/resource/initech.tps.report.v1.json")
        schema["typeName"] = TYPE_NAME
        schema["properties"]["Mine"] = {"type": "string"}
        text = json.dumps(schema)
        self.assertEqual(schema_after_init(text), text)


if __name__ == "__main__":
    unittest.main()
