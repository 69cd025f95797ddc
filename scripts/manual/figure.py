"""Prints docs/layouts.svg: one small image in two layouts, and what a wrong kernel reads."""

from itertools import product

SIZES = (1, 3, 2, 2)
ROW_MAJOR = (0, 1, 2, 3)
CHANNELS_LAST = (0, 2, 3, 1)
COLOURS = {"R": "#f6c3bd", "G": "#bfe3c0", "B": "#bcd4f6"}
CELL = 44
LEFT = 24
PIXELS = SIZES[2] * SIZES[3]


def strides_of(dim_order: tuple[int, ...]) -> list[int]:
    strides, stride = [0] * len(SIZES), 1
    for dim in reversed(dim_order):
        strides[dim] = stride
        stride *= SIZES[dim]
    return strides


def memory_of(dim_order: tuple[int, ...]) -> list[str]:
    """The name of the element at each position, such as G2 for the green of pixel 2."""
    names = {}
    for index in product(*map(range, SIZES)):
        position = sum(i * stride for i, stride in zip(index, strides_of(dim_order)))
        _, channel, row, column = index
        names[position] = f"{'RGB'[channel]}{row * SIZES[3] + column}"
    return [names[position] for position in sorted(names)]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {attributes}>{words}</text>'


def cell(x: int, y: int, name: str) -> str:
    box = f'x="{x}" y="{y}" width="{CELL}" height="{CELL}"'
    label = text(x + CELL / 2, y + CELL / 2 + 5, name, 'text-anchor="middle"')
    return f'<rect {box} fill="{COLOURS[name[0]]}" stroke="#555"/>{label}'


def heading(y: int, title: str, detail: str) -> str:
    return text(LEFT, y, f'<tspan font-weight="bold">{title}:</tspan> {detail}')


def planes(top: int) -> list[str]:
    shapes = [heading(top, "The tensor", f"a 2 × 2 colour image, sizes {list(SIZES)}")]
    for channel, row, column in product(*map(range, SIZES[1:])):
        x = LEFT + (channel * (SIZES[3] + 1) + column) * CELL
        name = f"{'RGB'[channel]}{row * SIZES[3] + column}"
        shapes.append(cell(x, top + 14 + row * CELL, name))
    return shapes


def buffer(top: int, title: str, dim_order: tuple[int, ...]) -> list[str]:
    """Draws the memory, and frames what a kernel that assumes row-major takes for the red plane."""
    memory = memory_of(dim_order)
    read = memory[:PIXELS]
    is_right = read == memory_of(ROW_MAJOR)[:PIXELS]
    colour = "#1a7f37" if is_right else "#c62828"
    verdict = "right" if is_right else "wrong, with no error"
    frame = f'x="{LEFT}" y="{top + 14}" width="{PIXELS * CELL}" height="{CELL}"'
    caption = f"The kernel reads {', '.join(read)} as the red channel: {verdict}."
    return [
        heading(top, title, f"dim order {list(dim_order)}, strides {strides_of(dim_order)}"),
        *(cell(LEFT + position * CELL, top + 14, name) for position, name in enumerate(memory)),
        f'<rect {frame} fill="none" stroke="{colour}" stroke-width="4"/>',
        text(LEFT, top + CELL + 38, caption, f'fill="{colour}"'),
    ]


def main() -> None:
    print('<svg xmlns="http://www.w3.org/2000/svg" width="640" height="440" viewBox="0 0 640 440"')
    print('     font-family="sans-serif" font-size="15" fill="#1f2328">')
    print("<title>One tensor in row-major and in channels-last memory</title>")
    print('<rect width="640" height="440" fill="#fff"/>')
    shapes = [
        *planes(30),
        text(LEFT, 168, "A kernel that assumes row-major takes the first four numbers for red."),
        *buffer(208, "Row-major memory", ROW_MAJOR),
        *buffer(332, "Channels-last memory", CHANNELS_LAST),
    ]
    print(*shapes, "</svg>", sep="\n")


main()
