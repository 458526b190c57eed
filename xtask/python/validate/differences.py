"""Every deliberate difference between `cargo cfn validate` and AWS's `cfn validate`, with its reason."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judges import Verdicts

PLAIN = json.loads((Path(__file__).parent / "schemas/plain.json").read_bytes())
STRING = {"type": "string"}
BRANCHES = '"(all|any|one)Of"'

# These lie beside every schema that is judged.
OTHER_FILES = {
    "large.json": json.dumps({"type": "string", "description": "long " * 13_000}),
    "loose.json": json.dumps({"Loose": {"type": "string", "colour": "red"}}),
    "partly-bad.json": json.dumps({"definitions": {"Good": {"type": "string"}, "Bad": {"colour": "red"}}}),
}


@dataclass(frozen=True)
class Difference:
    reason: str
    # The text of a schema that shows it.
    example: str
    # Where only we refuse: a regular expression for our error.
    error: str | None = None
    # Where only `cfn` refuses: one for its refusal, and one for a warning that we must then give.
    refusal: str | None = None
    warning: str | None = None
    # One for the schema's text, if the difference needs something there that the verdicts do not show.
    schema: str = ""


def plain_with(**keys: Any) -> str:
    return json.dumps(PLAIN | keys)


def with_property(schema: Any, name: str = "Extra", **keys: Any) -> str:
    return plain_with(properties=PLAIN["properties"] | {name: schema}, **keys)


LISTED = [
    # The registry refuses these, and `cfn` does not look.
    Difference(
        "Registration fails for updatable tags without an update handler.",
        with_property({"type": "object"}, "Tags", tagging={"taggable": True}),
        error="^/tagging/tagUpdatable: .* there is no `update` handler",
    ),
    Difference(
        "Registration fails for a taggable type without its tag property.",
        plain_with(tagging={"taggable": True, "tagUpdatable": False}),
        error="^/tagging: the type is taggable but has no tag property",
    ),
    Difference(
        "Registration fails for both forms of `taggable` at once.",
        plain_with(taggable=False, tagging={"taggable": False}),
        error="^/taggable: `taggable` cannot stand beside `tagging`",
    ),
    # No handler could work with these, or no code can be generated.
    Difference(
        "A primary identifier that names no single property identifies nothing.",
        plain_with(primaryIdentifier=["/properties/Gone"]),
        error=r"^/primaryIdentifier/\d+: \".*\" names no single property",
    ),
    Difference(
        "A handler must return the primary identifier, and must not return a write-only value.",
        plain_with(writeOnlyProperties=["/properties/Id"]),
        error="^/writeOnlyProperties: .* is also part of the identifier",
    ),
    Difference(
        "The values of a map need a type, so their schema must be well-formed. `cfn` does not check it.",
        with_property({"type": "object", "patternProperties": {".*": {"type": "text"}}}),
        error="/patternProperties/.*: (this is not a schema|`[$\\w]+` has a value of the wrong kind)$",
    ),
    Difference(
        "The loader wants true or false for `insertionOrder` everywhere. `cfn` skips it below `contains`.",
        with_property({"type": "array", "contains": {"insertionOrder": "no"}}),
        error="/contains/(.*/)?insertionOrder: `insertionOrder` has a value of the wrong kind",
    ),
    Difference(
        "A reference must lead to a schema. `cfn` takes any part of the file.",
        plain_with(definitions={"Extra": {"$ref": "#/description"}}),
        error="^/description: this is not a schema",
    ),
    Difference(
        "A build fetches nothing, so a reference cannot be a URL.",
        # This URL holds its own content, so `cfn` needs no network for it.
        with_property({"$ref": "data:application/json,{}"}),
        error="is remote, and builds fetch nothing",
    ),
    Difference(
        "The loader has limits of depth, so that no schema can overflow the stack.",
        plain_with(definitions={f"D{n}": {"$ref": f"#/definitions/D{(n + 1) % 70}"} for n in range(70)}),
        error="the limit of \\d+ levels",
    ),
    # `package` moves what a schema takes from other files into its `definitions`, and nothing else of them.
    Difference(
        "What is taken from another file must keep the rules of a definition, wherever it stands there.",
        with_property({"$ref": "loose.json#/Loose"}),
        error="^/Loose/colour: ",
    ),
    Difference(
        "The unused definitions of another file do not matter.",
        with_property({"$ref": "partly-bad.json#/definitions/Good"}),
        refusal="^crash in data_loaders.py: InternalError",
    ),
    Difference(
        "What is taken from another file counts towards the limit of size.",
        with_property({"$ref": "large.json"}),
        error="^: the schema has \\d+ bytes",
    ),
    # These are accidents of Python or of `cfn`, and no rules of the registry.
    Difference(
        "A byte order mark is allowed, since `package` removes it.",
        "\ufeff" + plain_with(),
        refusal="^Unexpected UTF-8 BOM",
    ),
    Difference(
        "NaN and Infinity are not JSON, though Python reads them.",
        with_property({"type": "number", "maximum": float("inf")}),
        error="^: is not valid JSON",
    ),
    Difference(
        "A name or a URL cannot end in a line break, though the `$` of Python's patterns lets one pass.",
        with_property({"type": "string"}, "Extra\n"),
        error="\n: this name is not allowed|/(typeName|propertyPath|[a-z]+Url): the registry does not allow",
        schema=r'\\n"',
    ),
    Difference(
        "`cfn` crashes on a property or data that is named `pattern` or `enum`. We warn.",
        with_property({"type": "string"}, "pattern"),
        refusal="^crash in data_loaders.py: TypeError",
        warning="`cfn` takes this key for the keyword",
    ),
    Difference(
        "`cfn` follows a `$ref` in data too. We accept one there only as a plain pointer into this file.",
        with_property({"type": "object", "default": {"$ref": "resource-schema.json#/properties/Id"}}),
        error="`cfn` takes this key for a reference",
        schema=r'"\$ref": "(resource-schema\.json|[^"]*%)',
    ),
    Difference(
        "`cfn` crashes on a boolean schema or a tuple below `patternProperties`. We warn.",
        with_property({"type": "object", "patternProperties": {".*": True}}),
        refusal="^crash in flattener.py",
        warning="/patternProperties/.*: `cfn` can crash on",
    ),
    Difference(
        "`cfn` cannot follow references under an `$id` that is no URL or file name. We warn.",
        with_property({"$ref": "#/properties/Id"}, **{"$id": "urn:example:thing"}),
        refusal="^crash in inliner.py: KeyError|^unknown url type|^Unresolvable JSON pointer",
        warning=r"^/\$id: `cfn` cannot follow",
    ),
    Difference(
        "`cfn` crashes on some patterns that Java takes, as it compiles them with Python.",
        with_property({"type": "string", "pattern": "(?u)a"}),
        refusal="^crash in data_loaders.py: (ValueError: .* flags|OverflowError)",
    ),
    Difference(
        "`cfn` crashes on some branches that describe one property or item twice, as it merges them.",
        with_property({"properties": {"A": STRING}, "allOf": [{"properties": {"A": {"type": "object"}}}]}),
        refusal="^crash in .*(OrderedSet|Cannot mix str and non-str|Both schemas must be)",
        schema=BRANCHES,
    ),
    Difference(
        "As `cfn` merges nested or recursive branches, it can move an `arrayType` beside another `type`.",
        with_property({"oneOf": [{"type": "array", "arrayType": "Standard"}, {"$ref": "#"}]}),
        refusal="^arrayType ",
        schema=BRANCHES,
    ),
    Difference(
        "`cfn` skips its check of `arrayType` if it cannot merge a branch or a map, or meets another file.",
        with_property(
            {"type": "string", "arrayType": "Standard"},
            allOf=[{"properties": {"Id": {"$ref": "resource-schema.json#/properties/Id"}}}],
        ),
        error="`arrayType` is only for",
        schema=rf"{BRANCHES}|patternProperties|\.json#",
    ),
]


def explain(verdicts: Verdicts) -> list[Difference]:
    """The listed differences that account for the whole of a disagreement, or none."""
    possible = [difference for difference in LISTED if matches(difference.schema, verdicts.schema)]
    if verdicts.refusal is not None:
        return [difference for difference in possible if explains_refusal(difference, verdicts)]
    used = []
    for error in verdicts.errors:
        fitting = [difference for difference in possible if matches(difference.error, error)]
        if not fitting:
            return []
        used += fitting
    return used


def explains_refusal(difference: Difference, verdicts: Verdicts) -> bool:
    is_warned = any(matches(difference.warning, warning) for warning in verdicts.warnings)
    return matches(difference.refusal, verdicts.refusal or "") and (is_warned or difference.warning is None)


def matches(pattern: str | None, text: str) -> bool:
    return pattern is not None and re.search(pattern, text, re.DOTALL) is not None
