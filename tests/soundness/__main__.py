"""The long run: python -m tests.soundness --count 20000 --seed 1"""

import argparse
import gc
import sys

from tests.soundness.campaign import BATCH, COUNTS, FAILURES, STEPS, Tally, cases


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soundness", description="Look for a leak that lint proves.")
    parser.add_argument("--count", type=int, default=20_000, help="how many definitions to generate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first-batch", type=int, default=0, help=f"to repeat the definition dN, give N // {BATCH}")
    parser.add_argument("--steps", type=int, default=STEPS, help="when the prover gives up on one definition")
    parser.add_argument("--show", choices=COUNTS[1:], action="append", default=[], help="print these cases too")
    options = parser.parse_args()
    gc.set_threshold(50_000)  # Syntax trees and proofs are many small objects, which the default scans too often.
    tally = Tally()
    for number, case in enumerate(cases(options.count, options.seed, options.first_batch, options.steps), 1):
        tally.add(case)
        if case.result in (*FAILURES, *options.show):
            print(case, flush=True)
        if number % 1000 == 0:
            print(f"{number:,} of {options.count:,}", file=sys.stderr)
    print(tally)
    return 1 if tally.counterexamples else 0


if __name__ == "__main__":
    sys.exit(main())
