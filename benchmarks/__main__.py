"""`make bench [OPTIONS="PART ..."]`: prints a Markdown table. Run it on an idle machine."""

import argparse
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks import latency, scaling, throughput, web
from benchmarks.throughput import Row, Run
from benchmarks.timing import CORES

PARTS: dict[str, Callable[[Run], Iterable[Row]]] = {
    "loss": throughput.measure_loss,
    "unusual": throughput.measure_unusual_styles,
    "darknet": throughput.measure_darknet,
    "course": throughput.measure_course,
    "examples": throughput.measure_examples,
    "check": latency.measure_check,
    "watch": latency.measure_watch,
    "loops": scaling.measure_endless_loops,
    "web": lambda run: web.measure(),
    "scale": scaling.measure_class_sizes,
    "otter": throughput.measure_other_graders,
}
ON_REQUEST = ("scale", "otter")  # One takes minutes, and the other installs three other graders.


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    parser.add_argument(
        "--rounds", type=int, default=5, help="of each class (default: %(default)s)"
    )
    parser.add_argument(
        "--floor",
        action="store_true",
        help="also time it without hints, and in one unconfined process",
    )
    args = parser.parse_args()
    print(f"| Measure, on {CORES} cores | Result |\n|---|---|", flush=True)
    for name in args.parts or [name for name in PARTS if name not in ON_REQUEST]:
        with tempfile.TemporaryDirectory() as directory:
            for label, figure in PARTS[name](Run(Path(directory), args.rounds, args.floor)):
                print(f"| {label} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
