"""Time featurestore beside its peers, Parquet in and Parquet out, and check that all make the same table.

Markdown goes to stdout and progress to stderr. Exits with 1 if an entrant fails or its table is wrong.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks import machine, report
from benchmarks.arguments import positive_integer, positive_number
from benchmarks.contest import Contest, Results, Status
from benchmarks.entrants import OURS, PEERS
from benchmarks.environments import python_for
from benchmarks.scenarios import SCENARIOS, SUITES


def main() -> int:
    options = _options()
    entrants = [*OURS, *(peer for name, peer in PEERS.items() if name in options.peers)]
    pythons = {entrant: python_for(entrant, options.environments) for entrant in entrants}
    print(machine.describe())
    for entrant, python in pythons.items():
        if python and entrant.requirements:
            print(f"- In its own environment: {machine.versions(python, [entrant.library, 'duckdb', 'pandas'])}")

    contest = Contest(pythons, options.runs, options.timeout, options.thorough)
    scenarios: dict[str, Results] = {}
    for name in dict.fromkeys(options.only or SUITES[options.suite]):
        scenario = SCENARIOS[name]
        if options.scale != 1:
            scenario = replace(scenario, rows=max(1, round(scenario.rows * options.scale)))
            name = f"{name} ({scenario.rows:,} rows)"
        print(name, file=sys.stderr)
        scenarios[name] = contest.hold(scenario)

    notes = report.notes(scenarios, options.runs, options.thorough)
    print(f"\n{report.times(scenarios, options.timeout)}\n\n{notes}\n\n{report.peaks(scenarios)}")
    statuses = {result.status for results in scenarios.values() for result in results.values()}
    return 1 if statuses & {Status.FAILED, Status.WRONG} else 0


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--suite", choices=SUITES, default="quick", help="default: quick")
    add("--only", nargs="+", choices=SCENARIOS, metavar="NAME", help=f"in place of a suite: {', '.join(SCENARIOS)}")
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS), metavar="NAME", help=f"of {', '.join(PEERS)}")
    add("--runs", type=positive_integer, default=3, metavar="N", help="timed runs after the warm-up (default: 3)")
    add("--thorough", action="store_true", help="give slow entrants all their runs too")
    add("--timeout", type=positive_number, default=60, metavar="S", help="seconds for one run (default: 60)")
    add("--scale", type=positive_number, default=1, metavar="X", help="multiply each scenario's rows by this")
    add("--environments", type=Path, metavar="FOLDER", help="made by `python -m benchmarks.environments FOLDER`")
    options = parser.parse_args()
    if options.environments and not options.environments.is_dir():
        parser.error(f"there is no folder {options.environments}")
    return options


if __name__ == "__main__":
    sys.exit(main())
