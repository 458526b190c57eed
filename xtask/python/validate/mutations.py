"""Makes small random changes to a schema, most of them at the edge of some rule."""

import copy
from collections.abc import Iterator
from random import Random
from typing import Any

# One value of each kind, and the shapes that many keywords take.
ANY_VALUE: list[Any] = [
    *(None, True, False, 0, 1, -1, 2.0, 1.5, "", "text"),
    *([], ["Id"], ["Id", "Id"], [1], [[]], [{}], [True], ["/properties/Id"], [{"type": "string"}]),
    *({}, {"type": "string"}, {"Id": {}}, {"Id": {"type": "string"}}, {"Id": True}, {"Id": ["Id"]}),
]

NAMES = ["Extra", "extra", "9", "", "a_b", "a b", "é", "a/b", "N" * 64, "N" * 65, "Id\n", "CloudFormationKey"]

URLS = [
    *("https://", "https://a", "https://ab", "http://example.com", "HTTPS://example.com", "https://a_b"),
    *("https://-ab", "https://ab.", "https://aéb", "https://éab", "https://me@example.com", "https://a b"),
    *("https://ab:", "https://ab:1:2", "https://ab:x", "https://ab#c d", "https://ab/\nc", "https://[::1]"),
    *("https://ab/".ljust(4096, "c"), "https://ab/".ljust(4097, "c")),
]

POINTER_LISTS = [["/properties/Id"], ["/properties/Name"], ["/properties/Gone"], ["Id"], [""], [None]]

# No reference or `$id` here names a host, so there is nothing that `cfn` could try to fetch.
VALUES_BY_KEYWORD: dict[str, list[Any]] = {
    "$id": ["thing.json", "#thing", "", "urn:example:thing"],
    "$ref": [
        *("#", "#/properties/Id", "#/properties/%49d", "#/definitions/Node", "#/definitions/Colour"),
        *("#/definitions/Gone", "#/description", "#/properties", "#Id", "gone.json"),
        "resource-schema.json#/properties/Id",
    ],
    "additionalIdentifiers": [[pointers] for pointers in POINTER_LISTS],
    "arrayType": ["Standard", "AttributeList", "standard"],
    "conditionalCreateOnlyProperties": POINTER_LISTS,
    "createOnlyProperties": POINTER_LISTS,
    "default": [{"$ref": "#"}, {"$ref": "#/gone"}, {"pattern": 1}, {"pattern": "("}, {"enum": 1}],
    "deprecatedProperties": POINTER_LISTS,
    "documentationUrl": URLS,
    "enum": [[1, 1.0], [1, True], [0, False], [[1], [1.0]], [{"a": 1, "b": 2}, {"b": 2, "a": 1}], ["a", "A"]],
    "majorVersion": [0, 1, 1.0, 10_000, 10_001],
    "pattern": ["(", "\\p{L}+", "(?<name>a)", "(?u)a", "arn:aws:.*"],
    "primaryIdentifier": POINTER_LISTS,
    "propertyPath": ["/properties/", "/properties/A/B", "/properties/a_b", "/Id", "/properties/" + "N" * 65],
    "propertyTransform": [{"Id": "Id"}, {"Id": 1}, {"/properties/Id": 1}],
    "publisherId": ["a" * 11, "a" * 12, "a" * 41, "-" + "a" * 12, "aaaaaa-aaaaaa"],
    "readOnlyProperties": POINTER_LISTS,
    "relationshipRef": [{"typeName": "Aa::Bb::Cc", "propertyPath": "/properties/Id"}],
    "replacementStrategy": ["create_then_delete", "delete_then_create", "replace"],
    "sourceUrl": URLS,
    "tagProperty": ["/properties/Id", "/properties/Gone", "Tags"],
    "tagging": [{"taggable": True}, {"taggable": False}, {"taggable": True, "tagUpdatable": False}],
    "templateUri": ["/", "https:", "http://example.com", "things"],
    "timeoutInMinutes": [1, 2, 2.0, 2.5, 2160, 2161, "5"],
    "type": [
        *("array", "boolean", "integer", "null", "number", "object", "string", "RESOURCE", "text"),
        *(["array"], ["array", "string"], ["object", "string"], ["string", "string"]),
    ],
    "typeName": [
        *(
            "Aa::Bb",
            "Aa::Bb::Cc::Dd",
            "A::Bb::Cc",
            "Aa::B_b::Cc",
            "Aa:::Bb::Cc",
            "AWS::Bb::Cc",
            "Aa::Bb::Cc\n",
        ),
        *("Aa::Bb::" + "C" * 64, "Aa::Bb::" + "C" * 65),
    ],
    "writeOnlyProperties": POINTER_LISTS,
}

# An object or an array, with one of its keys or indexes.
Slot = tuple[Any, Any]


def slots(value: Any) -> Iterator[Slot]:
    """Every place in `value` that holds something."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


class Mutator:
    """Changes `schema` in place. `keywords` are the keys that it may add."""

    def __init__(self, schema: dict[str, Any], keywords: list[str], random: Random) -> None:
        self.schema = schema
        self.keywords = keywords
        self.random = random

    def mutate(self) -> None:
        weights = {self.add: 8, self.replace: 6, self.remove: 2, self.rename: 2, self.repeat: 1, self.nest: 2}
        [change] = self.random.choices(list(weights), list(weights.values()))
        change()

    def add(self) -> None:
        keyword = self.random.choice(self.keywords)
        self.any_object()[keyword] = self.value_for(keyword)

    def replace(self) -> None:
        holder, key = self.random.choice(list(slots(self.schema)))
        holder[key] = self.value_for(key)

    def remove(self) -> None:
        holder, key = self.random.choice(list(slots(self.schema)))
        del holder[key]

    def rename(self) -> None:
        holder = self.any_object()
        if holder:
            # A property may be named like a keyword, too.
            names = self.random.choice([NAMES, self.keywords])
            holder[self.random.choice(names)] = holder.pop(self.random.choice(list(holder)))

    def repeat(self) -> None:
        items = [(holder, key) for holder, key in slots(self.schema) if isinstance(holder, list)]
        if items:
            holder, key = self.random.choice(items)
            holder.append(copy.deepcopy(holder[key]))

    def nest(self) -> None:
        """Changes a subschema and moves it under a keyword, since the rules depend on where it stands."""
        typed = [(holder, key) for holder, key in slots(self.schema) if has_type(holder[key])]
        if not typed:
            return
        holder, key = self.random.choice(typed)
        inner = holder[key]
        Mutator(inner, self.keywords, self.random).add()
        wrappers = [
            {"type": "array", "items": inner},
            {"type": "array", "contains": inner},
            {"type": "object", "patternProperties": {".*": inner}},
            {"type": "object", "properties": {"Inner": inner}},
            {"type": "object", "dependencies": {"Inner": inner}},
            {self.random.choice(["allOf", "anyOf", "oneOf"]): [inner, {"type": inner["type"]}]},
        ]
        holder[key] = self.random.choice(wrappers)

    def any_object(self) -> dict[str, Any]:
        inner = [holder[key] for holder, key in slots(self.schema) if isinstance(holder[key], dict)]
        return self.random.choice([self.schema, *inner])

    def value_for(self, key: str | int) -> Any:
        is_tailored = key in VALUES_BY_KEYWORD and self.random.random() < 0.7
        values = VALUES_BY_KEYWORD[str(key)] if is_tailored else ANY_VALUE
        return copy.deepcopy(self.random.choice(values))


def has_type(value: Any) -> bool:
    return isinstance(value, dict) and "type" in value
