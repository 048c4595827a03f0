"""What is timed. Each scenario differs in one thing from its workload at a million rows."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Literal

from benchmarks.values import history_values

Workload = Literal["history", "lookup"]
Histories = Literal["skewed", "short", "long", "one key"]

TIMELINES = {name: [f"{name}_{number}" for number in (1, 2, 3)] for name in ("balance", "risk", "usage")}
"""The tables that `lookup` reads, each with its values."""


@dataclass(frozen=True)
class Scenario:
    workload: Workload
    rows: int = 1_000_000
    histories: Histories = "skewed"
    shuffled: bool = False
    text_keys: bool = False
    values: int = 10
    """For `history` alone: `lookup` always has nine."""

    @property
    def value_names(self) -> list[str]:
        if self.workload == "lookup":
            return [name for names in TIMELINES.values() for name in names]
        return [value.name for value in history_values(self.values)]

    def is_no_easier_than(self, other: Scenario) -> bool:
        """Whether an entrant that ran out of time on `other` would on this too."""
        return (
            self.workload == other.workload
            and self.rows >= other.rows
            and self.values >= other.values
            and self.shuffled >= other.shuffled
            and self.text_keys >= other.text_keys
            # Short histories suit some entrants and long ones others, but neither makes up for 100 times the rows.
            and (self.histories == other.histories or self.rows >= 100 * other.rows)
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Scenario:
        return cls(**json.loads(text))


def _variants(workload: Workload) -> dict[str, Scenario]:
    base = Scenario(workload)
    variants = {
        "1k": replace(base, rows=1_000),
        "10k": replace(base, rows=10_000),
        "100k": replace(base, rows=100_000),
        "1m": base,
        "10m": replace(base, rows=10_000_000),
        "short": replace(base, histories="short"),
        "long": replace(base, histories="long"),
        "shuffled": replace(base, shuffled=True),
        "text-keys": replace(base, text_keys=True),
    }
    if workload == "history":
        variants |= {f"{count}-values": replace(base, values=count) for count in (5, 50, 200)}
    return {f"{workload}-{name}": scenario for name, scenario in variants.items()}


SCENARIOS = _variants("history") | _variants("lookup")

# To keep the full suite short, these run only when they are named.
_ON_REQUEST = ("history-1k", "lookup-1k", "lookup-100k", "lookup-10m", "lookup-long")
SUITES = {
    "quick": ["history-10k", "history-100k", "lookup-10k", "lookup-100k"],
    "full": [name for name in SCENARIOS if name not in _ON_REQUEST],
}
