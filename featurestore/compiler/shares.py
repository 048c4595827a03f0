"""Deal a project's definitions into shares that can be linted apart, with the same findings."""

from collections.abc import Sequence

from featurestore.definitions.definition import Definition
from featurestore.definitions.headers import DatasetHeader
from featurestore.definitions.loading import Definitions

WORTH_A_PROCESS = 100
"""Definitions."""
_HEAD_START = 60
"""The first share is linted here, and this many are done while the other processes start."""


def needs_of(definition: Definition) -> tuple[str, ...]:
    header = definition.header
    return (*((*header.features, *header.labels) if isinstance(header, DatasetHeader) else ()), *definition.refs)


def with_needs(definitions: Definitions, names: Sequence[str]) -> list[str]:
    """These and all that they need in turn, since a dataset is no safer than its features."""
    found = dict.fromkeys(names)
    for name in (pending := list(found)):
        new = [other for other in needs_of(definitions[name]) if other in definitions and other not in found]
        found |= dict.fromkeys(new)
        pending += new
    return list(found)


def families(definitions: Definitions) -> dict[str, set[str]]:
    """For each definition, those that it is tied to by giving or taking a spine. Sources tie nothing together."""
    family = {name: {name} for name in definitions}
    for name, definition in definitions.items():
        for other in needs_of(definition):
            if other in family and definitions[other].kind != "source" and family[other] is not family[name]:
                smaller, larger = sorted((family[name], family[other]), key=len)
                larger |= smaller
                family |= dict.fromkeys(smaller, larger)
    return family


def shares(definitions: Definitions, names: Sequence[str], most: int) -> list[list[str]]:
    dealt: list[list[str]] = [[] for _ in range(max(min(most, len(names) // WORTH_A_PROCESS), 1))]
    family, groups = families(definitions), dict[int, list[str]]()
    for name in names:
        groups.setdefault(id(family[name]), []).append(name)
    for group in sorted(groups.values(), key=len, reverse=True):
        min(dealt, key=lambda share: len(share) - _HEAD_START * (share is dealt[0])).extend(group)
    return [share for share in dealt if share] or [[]]
