from pathlib import Path

from grader.text import Text


def quantize(args, expected, received):
    tolerance = float(Path(__file__).with_name("tolerance.txt").read_text())
    if abs(received["value"] - expected["value"]).max() > tolerance:
        return Text("Round down to a quarter.")
    return None
