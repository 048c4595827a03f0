"""Create a virtual environment for each peer whose requirements may clash with featurestore's."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks import CHECKOUT
from benchmarks.entrants import PEERS, Entrant
from benchmarks.machine import installed


def python_for(entrant: Entrant, environments: Path | None) -> Path | None:
    """The interpreter that has the entrant's library, if there is one."""
    python = Path(sys.executable)
    if entrant.requirements:
        if environments is None:
            return None
        python = _python(entrant, environments)
    return python if python.exists() and entrant.library in installed(python) else None


def create(peer: Entrant, environments: Path, base: str) -> bool:
    python = _python(peer, environments)
    steps = [
        [base, "-m", "venv", python.parent.parent],
        [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *peer.requirements],
        [python, "-c", f"import benchmarks.entrants.{peer.module}"],
    ]
    return all(subprocess.run(step, cwd=CHECKOUT).returncode == 0 for step in steps)


def _python(peer: Entrant, environments: Path) -> Path:
    return environments.resolve() / peer.name / "bin" / "python"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.environments", description=__doc__)
    parser.add_argument("folder", type=Path, help="give the same one to `python -m benchmarks --environments`")
    parser.add_argument("--python", default="python3.14", help="some peers need pandas 2, which has no wheel for 3.15")
    options = parser.parse_args()
    failed = False
    for peer in PEERS.values():
        if peer.requirements:
            works = create(peer, options.folder, options.python)
            print(f"{peer.title}: {'ready' if works else 'could not be installed'}", flush=True)
            failed |= not works
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
