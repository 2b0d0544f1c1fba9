"""Train a tiny YOLOv3 on generated shapes, with your own answers as its parts."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from grader.cli.options import parse_positive_integer
from grader.core.errors import UsageError
from reference.train.answers import format_credits, load_checked_answers

STEPS = 2000
HELD_OUT = 300
PICTURE = "detections.svg"


def train_and_draw(directory: Path | None, out: Path, steps: int) -> None:
    answers = load_checked_answers(directory) if directory else {}
    out.mkdir(parents=True, exist_ok=True)
    print(format_credits(answers), flush=True)

    # Imported late, so that a mistyped directory is refused without waiting for TensorFlow.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # The same sums as in the grader.
    from grader.execution.backends.tensorflow.configuration import configure_process
    from reference.train import picture, score, shapes
    from reference.train.detector import Detector
    from reference.train.parts import assemble_functions

    configure_process()
    parts = assemble_functions(answers)
    detector = Detector(parts)
    print(f"Anchors fit the shapes with an average IoU of {detector.anchor_fit:.2f}.")
    print(f"Training {detector.model.count_params():,} weights.", flush=True)
    for step, loss in enumerate(detector.train(steps), start=1):
        if step in (1, steps) or step % 100 == 0:
            print(f"  step {step:4} of {steps}: loss {loss:.2f}", flush=True)

    images, boxes = shapes.generate_held_out(HELD_OUT)
    detections = detector.detect(images)
    precisions = score.compute_average_precisions(detections, boxes, len(shapes.CLASSES))
    each = ", ".join(f"{n} {p:.2f}" for n, p in zip(shapes.CLASSES, precisions, strict=True))
    summary = f"mAP@0.5 on {HELD_OUT} held-out images: {precisions.mean():.2f} ({each})"
    (out / PICTURE).write_text(picture.draw(images, detections, summary), encoding="utf-8")
    print(f"{summary}\nDetections: {out / PICTURE}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m reference.train", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out"), metavar="DIR", help="default: out")
    parser.add_argument(
        "--answers",
        type=Path,
        metavar="DIR",
        help="a directory of your own <exercise>.py files, which run without a sandbox",
    )
    parser.add_argument(
        "--steps", type=parse_positive_integer, default=STEPS, metavar="N", help=f"default: {STEPS}"
    )
    args = parser.parse_args(argv)
    try:
        train_and_draw(args.answers, args.out, args.steps)
    except (UsageError, OSError) as error:
        print(f"train: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
