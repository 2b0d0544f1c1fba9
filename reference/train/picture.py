"""Draws images and their detections as one SVG file."""

import base64
from collections.abc import Iterator, Sequence
from html import escape

import tensorflow as tf

from reference.train.score import Detections
from reference.train.shapes import CLASSES, SIDE, Array

COLUMNS, ROWS = 4, 3
ZOOM = 4
TILE = ZOOM * SIDE
GAP = 12
HEADER = 60
SHOWN_SCORE = 0.5
COLOURS = ("#ffd23f", "#5ce1ff", "#ff9ad5")
LABEL_WIDTH, LABEL_HEIGHT = 96, 16


def draw(images: Array, detections: Sequence[Detections], title: str) -> str:
    """The first images, not the best ones."""
    width, height = GAP + COLUMNS * (TILE + GAP), HEADER + ROWS * (TILE + GAP)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="12">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{GAP}" y="26" font-size="18">{escape(title)}</text>',
        f'<text x="{GAP}" y="47" font-size="14">The first {COLUMNS * ROWS} images, with every '
        f"detection that scores {SHOWN_SCORE} or more.</text>",
    ]
    for index, (image, found) in enumerate(zip(images[: COLUMNS * ROWS], detections, strict=False)):
        row, column = divmod(index, COLUMNS)
        x, y = GAP + column * (TILE + GAP), HEADER + row * (TILE + GAP)
        lines += [f'<g transform="translate({x} {y})">', *_draw_tile(image, found), "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _draw_tile(image: Array, found: Detections) -> Iterator[str]:
    png = base64.b64encode(tf.io.encode_png((255 * image).astype("uint8")).numpy()).decode()
    yield (
        f'<image width="{TILE}" height="{TILE}" style="image-rendering:pixelated" '
        f'href="data:image/png;base64,{png}"/>'
    )
    for corners, score, kind in zip(*found, strict=True):
        if score < SHOWN_SCORE:
            continue
        left, top, right, bottom = (ZOOM * corners).clip(0, TILE).round().astype(int)
        x, y = min(left, TILE - LABEL_WIDTH), max(top - LABEL_HEIGHT, 0)
        yield (
            f'<rect x="{left}" y="{top}" width="{right - left}" height="{bottom - top}" '
            f'fill="none" stroke="{COLOURS[kind]}" stroke-width="2"/>'
            f'<rect x="{x}" y="{y}" width="{LABEL_WIDTH}" height="{LABEL_HEIGHT}" '
            f'fill="{COLOURS[kind]}"/>'
            f'<text x="{x + 3}" y="{y + 12}">{CLASSES[kind]} {score:.2f}</text>'
        )
