"""A seed file, and the days that it covers."""

import csv
import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Table:
    name: str
    rows: list[dict[str, object]] = field(default_factory=list)

    @property
    def next_id(self) -> int:
        return len(self.rows) + 1

    def add(self, **row: object) -> None:
        """None is written as an empty field."""
        self.rows.append(row)

    def write(self, folder: Path) -> None:
        with (folder / f"{self.name}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(self.rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(self.rows)


def days(count: float) -> dt.timedelta:
    return dt.timedelta(days=round(count))


def each_day(first: dt.date, last: dt.date) -> Iterator[dt.date]:
    return (first + days(count) for count in range((last - first).days + 1))


def office_hours(day: dt.date, minute: int) -> dt.datetime:
    """The time that many minutes after 08:00."""
    return dt.datetime.combine(day, dt.time(8)) + dt.timedelta(minutes=minute)
