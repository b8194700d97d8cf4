"""A trace's thumbnail as coloured text."""

from rich.color import Color
from rich.style import Style
from rich.text import Text

from exgate.agent.trace.thumbnails import decode_thumbnail


def picture_lines(thumbnail: str, side: int) -> list[Text]:
    """`side` pixels each way, two rows of them to a line."""
    data = decode_thumbnail(thumbnail).resize((side, side)).tobytes()
    colors = [Color.from_rgb(*data[start : start + 3]) for start in range(0, len(data), 3)]
    return [
        Text.assemble(
            *(
                ("\N{UPPER HALF BLOCK}", Style.from_color(colors[at], colors[at + side]))
                for at in range(row, row + side)
            )
        )
        for row in range(0, side * side, 2 * side)
    ]
