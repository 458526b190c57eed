"""Has `cfn` and the `cargo-cfn` that the argument names judge mutated schemas, and compares the verdicts.

MUTATIONS and SEED in the environment say how many schemas there are, and which.
"""

import functools
import json
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

import differences
import judges
from judges import Verdicts
from mutations import Mutator

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[2] / "examples"
# `cfn` judges the schema of a hook with another function, which is not compared here.
RESOURCE_TYPES = [
    file for file in EXAMPLES.glob("*/example-*.json") if "primaryIdentifier" in file.read_text("utf-8")
]
ORIGINALS = sorted([*HERE.glob("schemas/*.json"), *RESOURCE_TYPES])
MAX_SHOWN = 10


def mutants(count: int, seed: int) -> list[str]:
    originals = [file.read_text("utf-8") for file in ORIGINALS]
    # `cfn` needs time in proportion to a schema's size, and the small ones have more kinds of keyword.
    weights = [1 / len(text) for text in originals]
    keywords = judges.known_keywords()
    random = Random(seed)
    texts = []
    for original in random.choices(originals, weights, k=count):
        mutator = Mutator(json.loads(original), keywords, random)
        # Mostly one change, since a second fault would hide a disagreement about the first.
        for _ in range(random.choice([1, 1, 1, 2])):
            mutator.mutate()
        texts.append(json.dumps(mutator.schema))
    return texts


def judge_text(cli: Path, text: str) -> Verdicts:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {"schema.json": text, **differences.OTHER_FILES}.items():
            Path(folder, name).write_text(content, "utf-8")
        return judges.judge(cli, Path(folder, "schema.json"))


def judge_all(cli: Path, texts: list[str]) -> list[Verdicts]:
    with ProcessPoolExecutor(initializer=judges.prepare_cfn) as pool:
        return list(pool.map(functools.partial(judge_text, cli), texts, chunksize=20))


def check_originals(cli: Path) -> list[str]:
    """A schema that is refused before it is changed would make the two agree on nearly all its mutants."""
    judged = judge_all(cli, [file.read_text("utf-8") for file in ORIGINALS])
    return [
        f"{file.name} must be valid: {verdicts}"
        for file, verdicts in zip(ORIGINALS, judged, strict=True)
        if verdicts.refusal is not None or verdicts.errors
    ]


def check_listed(cli: Path) -> list[str]:
    """Each listed difference must occur in its own example, whatever the mutants happen to show."""
    judged = judge_all(cli, [difference.example for difference in differences.LISTED])
    return [
        f"A listed difference does not occur: {difference.reason}\n  {verdicts}"
        for difference, verdicts in zip(differences.LISTED, judged, strict=True)
        if verdicts.agree() or difference not in differences.explain(verdicts)
    ]


def check_mutants(cli: Path, count: int, seed: int) -> list[str]:
    faults = []
    tally: Counter[str] = Counter()
    for verdicts in judge_all(cli, mutants(count, seed)):
        if verdicts.agree():
            tally["refused by both" if verdicts.errors else "accepted by both"] += 1
        elif differences.explain(verdicts):
            tally["with a listed difference"] += 1
        else:
            faults.append(f"A difference is not listed: {verdicts}")
    counts = ", ".join(f"{number} {outcome}" for outcome, number in sorted(tally.items()))
    print(f"{count} mutants of seed {seed}: {counts}, {len(faults)} with another difference")
    return faults


def main() -> None:
    cli = Path(sys.argv[1]).resolve()
    count = int(os.environ.get("MUTATIONS", "1500"))
    seed = int(os.environ.get("SEED", "1"))
    faults = check_originals(cli) + check_listed(cli) + check_mutants(cli, count, seed)
    if faults:
        raise SystemExit("\n".join(faults[:MAX_SHOWN]))


if __name__ == "__main__":
    main()
