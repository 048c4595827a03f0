"""Write every seed. From the project's root: python -m seeds.generate [FOLDER]"""

import argparse
from pathlib import Path

from . import clinical, late_payment, support, travel
from .chance import Chance

# Each example draws from its own stream, so a change to one leaves the others' files as they are.
EXAMPLES = {1: late_payment.tables, 2: support.tables, 3: travel.tables, 4: clinical.tables}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m seeds.generate", description="Write the synthetic seeds.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parents[1])
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for seed, tables in EXAMPLES.items():
        for table in tables(Chance(seed)):
            table.write(folder)
            print(f"{table.name}.csv: {len(table.rows):,} rows")


if __name__ == "__main__":
    main()
