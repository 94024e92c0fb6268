"""Draws each tool's time as a multiple of the first tool's, on a logarithmic axis."""
import math
from html import escape

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
LEFT, WIDTH, TOP, ROW = 230, 460, 50, 22


def draw(times: dict[str, dict[str, float]], names: list[str]) -> str:
    ratios = {workload: {name: time / row[names[0]] for name, time in row.items()}
              for workload, row in times.items() if names[0] in row}
    powers = [math.log2(ratio) for row in ratios.values() for ratio in row.values()] or [0]
    low, high = math.floor(min(powers) - 0.1), math.ceil(max(powers) + 0.1)
    bottom = TOP + ROW * len(ratios)

    def place(power: float) -> float:
        return round(LEFT + WIDTH * (power - low) / (high - low), 1)

    def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'

    parts = [f'<rect width="{LEFT + WIDTH + 30}" height="{bottom + 45}" fill="white"/>',
             text(LEFT + WIDTH / 2, bottom + 35, f"time of the derivative ÷ that of {names[0]}")]
    for power in range(low, high + 1):
        parts.append(f'<path d="M{place(power)} {TOP - 12}V{bottom}" stroke="#ddd"/>')
        parts.append(text(place(power), bottom + 15, f"{2.0 ** power:g}×"))
    for i, name in enumerate(names):
        parts.append(text(LEFT + 110 * i, 22, f"● {name}", "start", COLOURS[i % len(COLOURS)]))
    for i, (workload, row) in enumerate(ratios.items()):
        parts.append(text(LEFT - 12, TOP + ROW * i + 4, workload, "end"))
        parts += [f'<circle cx="{place(math.log2(ratio))}" cy="{TOP + ROW * i}" r="5" '
                  f'fill="{COLOURS[names.index(name) % len(COLOURS)]}"/>' for name, ratio in row.items()]
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 30}" height="{bottom + 45}" '
                      'font-family="sans-serif" font-size="13">', *parts, "</svg>", ""])
