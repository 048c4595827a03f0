"""Kill builds at random moments, and run many at once. For the long run: python -m tests.store.durability"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.parquet as pq

from featurestore import Project

# Told when to start, so that a kill falls in the work and not in the imports.
_CHILD = """
import sys
import featurestore.snapshots.building, chardet, clevercsv
from featurestore import Project
project = Project(sys.argv[1], variables={"recent_days": int(sys.argv[2])})
print(flush=True)
sys.stdin.readline()
project.build(export=project.path / "table.parquet")
if sys.argv[3:]:
    project.clean(snapshots=True)
"""
VARIANTS = 4


class Trial:
    def __init__(self, folder):
        self.project, twin = Project.init(folder / "store"), Project.init(folder / "twin").path
        built = [Project(twin, variables={"recent_days": days}).build() for days in range(VARIANTS)]
        self.right = {snapshot.id: snapshot.to_arrow() for snapshot in built}

    def start(self, days, clean=False):
        words = [sys.executable, "-c", _CHILD, self.project.path, str(days), *["clean"] * clean]
        return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    @staticmethod
    def go(children):
        for child in children:
            child.stdout.readline()
        for child in children:
            print(file=child.stdin, flush=True)

    def require_whole(self):
        assert self.project.verify().faults == {}
        current = self.project.show()
        assert current.to_arrow() == self.right[current.id]
        assert pq.read_table(self.project.path / "table.parquet") in self.right.values()

    def require_recovery(self):
        for days in range(VARIANTS):
            snapshot = Project(self.project.path, variables={"recent_days": days}).build(
                export=self.project.path / "table.parquet"
            )
            assert snapshot.to_arrow() == self.right[snapshot.id]
        assert not [*self.project.path.glob(".featurestore/scratch/*"), *self.project.path.rglob("*.draft")]

    def kills(self, count, seed):
        """Returns how many fell before the work was done."""
        chance, struck = random.Random(seed), 0
        with self.start(0) as child:
            self.go([child])
            began = time.perf_counter()
        length = time.perf_counter() - began
        for number in range(count):
            if number % 2:
                self.project.clean(snapshots=True)
            with self.start(chance.randrange(VARIANTS), clean=chance.random() < 0.3) as child:
                self.go([child])
                time.sleep(chance.uniform(0, length * 0.9))
                child.kill()
            struck += child.returncode != 0
            self.require_whole()
            if number % 10 == 9:
                self.require_recovery()
        self.require_recovery()
        return struck

    def crowd(self, count):
        """With a reader among them."""
        children = [self.start(number % VARIANTS) for number in range(count)]
        self.go(children)
        while any(child.poll() is None for child in children):
            if (self.project.path / "table.parquet").exists():
                self.require_whole()
            time.sleep(0.05)
        assert [(child.communicate(), child.returncode)[1] for child in children] == [0] * count
        self.require_whole()
        self.require_recovery()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--at-once", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder))
        trial.crowd(options.at_once)
        struck = trial.kills(options.kills, options.seed)
    print(f"Whole after {options.at_once} builds at once and {options.kills} kills, {struck} of them during the work.")
