"""Draws times as bars, in SVG."""

from collections.abc import Sequence
from itertools import groupby
from xml.sax.saxutils import escape

from measure import Figure, number

WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW = 720, 200, 450, 24
OURS, THEIRS = "#1a6fd4", "#9aa3ad"


def bars(figures: Sequence[Figure]) -> str:
    """Figures are named `GROUP: SIDE`. A bar is a median, and its line is the spread."""
    scale, y, shapes = BAR_WIDTH / max(max(figure.values) for figure in figures), 0, []
    for group, members in groupby(figures, lambda figure: figure.name.partition(": ")[0]):
        y += ROW + 8
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{escape(group.capitalize())}</text>')
        for figure in sorted(members, key=lambda figure: figure.median):
            y += ROW
            side, length = figure.name.partition(": ")[2], figure.median * scale
            least, most = (LABEL_WIDTH + value * scale for value in (min(figure.values), max(figure.values)))
            colour = OURS if side == "Taskbag" else THEIRS
            shapes += [
                f'<text x="{LABEL_WIDTH - 8}" y="{y}" text-anchor="end">{escape(side)}</text>',
                f'<rect x="{LABEL_WIDTH}" y="{y - 14}" width="{length:.1f}" height="18" fill="{colour}"/>',
                f'<path d="M{least:.1f} {y - 5}H{most:.1f}" stroke="black"/>',
                f'<text x="{most + 6:.1f}" y="{y}">{number(figure.median)} {figure.unit}</text>',
            ]
    size = f'width="{WIDTH}" height="{y + ROW}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
