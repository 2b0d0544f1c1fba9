"""A `Heatmap` as an inline SVG."""

import re

from markupsafe import Markup

from grader.core.verdict import Heatmap

CELL_CLASSES = {".": "zero", "=": "equal", "x": "different"}
CELL_PIXELS, MIN_CELL_PIXELS, MAX_WIDTH_PIXELS = 22, 10, 760
MARGIN = 2  # Space for the indices, in cells.


def draw_heatmap(heatmap: Heatmap, label: str) -> Markup:
    """Each run of equal cells is one dashed line, which keeps the SVG of a large tensor small."""
    height, width = len(heatmap.rows), max(map(len, heatmap.rows), default=0)
    pixels = max(MIN_CELL_PIXELS, min(CELL_PIXELS, MAX_WIDTH_PIXELS // (width + MARGIN)))
    step = 1 if pixels == CELL_PIXELS else 5
    shapes = []
    for cell, css_class in CELL_CLASSES.items():
        runs = "".join(
            f"M{run.start()} {y}.5h{len(run[0])}"
            for y, row in enumerate(heatmap.rows)
            for run in re.finditer(f"[{cell}]+", row)
        )
        shapes.append(f'<path class="{css_class}" d="{runs}"/>')
    shapes += [f'<text x="{x}.45" y="-.35">{x}</text>' for x in range(0, width, step)]
    shapes += [f'<text x="-1" y="{y}.75">{y}</text>' for y in range(0, height, step)]
    width, height = width + MARGIN + 1, height + MARGIN
    return Markup(
        '<svg class="heatmap" role="img" aria-label="{}" width="{}" height="{}" '
        'viewBox="{} {} {} {}" font-size="{:.2f}">{}</svg>'
    ).format(
        label,
        *(width * pixels, height * pixels),
        *(-MARGIN, -MARGIN + 0.5, width, height),
        11 / pixels,
        Markup("".join(shapes)),
    )
