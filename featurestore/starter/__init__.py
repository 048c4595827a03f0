"""The project that `featurestore init` writes."""

import datetime as dt
import random
from collections.abc import Iterable, Mapping
from pathlib import Path

from featurestore.errors import Error

_FIRST_DAY, _LAST_DAY = dt.date(2024, 1, 1), dt.date(2025, 6, 30)


def write_starter(folder: Path) -> None:
    template = Path(__file__).with_name("project")
    files = {path.relative_to(template): path.read_text(encoding="utf-8") for path in template.rglob("*.*")}
    files[Path("seeds/invoices.csv")] = _invoices()
    require_vacant(folder / name for name in (Path("sql"), *files))
    write_files(folder, files)


def require_vacant(paths: Iterable[Path]) -> None:
    for path in filter(Path.exists, paths):
        raise Error(f"{path} already exists, and is left as it is. Give `init` a new folder.")


def write_files(folder: Path, files: Mapping[Path, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def _invoices() -> str:
    """Invented invoices, from customers who each have a habit of paying early or late."""
    chance = random.Random(1)
    habits = [chance.gauss(26, 8) for _ in range(60)]
    lines = ["invoice_id,customer_id,issue_date,due_date,amount,paid_date"]
    for number in range(1500):
        customer = chance.randrange(20 + number * 40 // 1500)
        issued = _FIRST_DAY + (_LAST_DAY - _FIRST_DAY) * number / 1499
        paid = issued + dt.timedelta(max(1, round(chance.gauss(habits[customer], 7))))
        fields = (
            number + 1,
            f"C{customer + 1:02}",
            issued,
            issued + dt.timedelta(30),
            f"{chance.uniform(40, 900):.2f}",
        )
        lines.append(",".join(map(str, (*fields, paid if paid <= _LAST_DAY else ""))))
    return "\n".join(lines) + "\n"
