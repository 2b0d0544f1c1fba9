"""A build check's losses as an inline SVG line plot."""

from collections.abc import Sequence

from markupsafe import Markup

from grader.classroom.reports.formatting import format_loss

# In SVG units. The margins hold the axis labels.
WIDTH, HEIGHT = 340, 150
LEFT, RIGHT, TOP, BOTTOM = 62, WIDTH - 10, 10, HEIGHT - 24


def draw_loss_curve(losses: Sequence[float | None], label: str, x_label: str) -> Markup:
    """A loss of None (NaN or infinity) is a gap in the line, with a cross at the top."""
    finite_losses = [loss for loss in losses if loss is not None]
    low, high = min([0.0, *finite_losses]), max([0.0, *finite_losses])
    x_step = (RIGHT - LEFT) / max(len(losses) - 1, 1)
    line, markers, command = [], [], "M"
    for index, loss in enumerate(losses):
        x = LEFT + index * x_step
        if loss is None:
            markers.append(f'<text class="not-finite" x="{x:.1f}" y="{TOP + 4}">×</text>')
            command = "M"
            continue
        y = BOTTOM - (BOTTOM - TOP) * (loss - low) / (high - low or 1)
        line.append(f"{command}{x:.1f} {y:.1f}")
        markers.append(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5">'
            f"<title>{index + 1}: {format_loss(loss)}</title></circle>"
        )
        command = "L"
    axes = (
        f'<path class="axes" d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}"/>'
        f'<text class="y" x="{LEFT - 6}" y="{TOP + 4}">{format_loss(high) if high > low else ""}</text>'
        f'<text class="y" x="{LEFT - 6}" y="{BOTTOM + 4}">{format_loss(low)}</text>'
        f'<text x="{LEFT}" y="{HEIGHT - 6}">1</text>'
        f'<text x="{RIGHT}" y="{HEIGHT - 6}">{len(losses)}</text>'
    )
    return Markup(
        '<svg class="loss-curve" role="img" aria-label="{}" viewBox="0 0 {} {}">{}'
        '<text x="{}" y="{}">{}</text><path class="losses" d="{}"/>{}</svg>'
    ).format(
        *(label, WIDTH, HEIGHT, Markup(axes)),
        *((LEFT + RIGHT) // 2, HEIGHT - 6, x_label),
        *("".join(line), Markup("".join(markers))),
    )
