"""Runs mixed traffic through faults, and compares the outcome with the clients' and the provider's records."""

import argparse
import asyncio
import itertools
import random
import shutil
import sys
import tempfile
from pathlib import Path

from tests.faults.rig import Server
from tests.faults.scenarios import SCENARIOS, play

_SHOWN_OF_A_KIND = 5


def main():
    parser = argparse.ArgumentParser(prog="make chaos", description=__doc__)
    parser.add_argument("--short", action="store_true", help="one round, and no freezes")
    parser.add_argument("--rounds", type=int, default=2, help="how often each crash and restart happens (2)")
    parser.add_argument("--only", choices=SCENARIOS, help="run one scenario")
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000), help="fixes choices, not timing")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    names = [options.only] if options.only else [n for n in SCENARIOS if not (options.short and n == "freezes")]

    folder, found = Path(tempfile.mkdtemp(prefix="balcao-chaos-")), []
    print(f"Seed {options.seed}. Logs and data are in {folder}, and stay there if the run fails.", flush=True)
    with Server(folder / "postgres") as server:
        for name in names:
            lines = asyncio.run(
                play(name, server, folder, seed=options.seed, rounds=1 if options.short else options.rounds)
            )
            _show(name, lines)
            found += lines
    if found:
        sys.exit(f"FAILED with seed {options.seed}: {len(found)} breaches. See {folder}.")
    shutil.rmtree(folder)
    print(f"Passed with seed {options.seed}.")


def _show(name, lines):
    for _, group in itertools.groupby(sorted(lines), key=lambda line: line.partition(":")[0]):
        alike = list(group)
        for line in alike[:_SHOWN_OF_A_KIND]:
            print(f"{name} BREACH  {line}")
        if len(alike) > _SHOWN_OF_A_KIND:
            print(f"{name} BREACH  and {len(alike) - _SHOWN_OF_A_KIND} more like these")


main()
