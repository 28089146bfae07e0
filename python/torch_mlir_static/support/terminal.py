"""Text for a terminal: colours, and names that cannot steer it."""

from dataclasses import dataclass

RED, YELLOW, BLUE, CYAN, GREEN, BOLD, DIM = "1;31", "1;33", "1;34", "1;36", "1;32", "1", "2"


@dataclass(frozen=True)
class Painter:
    """Makes text safe for a terminal, and colours it if `colour` is set."""

    colour: bool = False

    def __call__(self, text: str, style: str = "") -> str:
        text = printable(text)
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style else text


def printable(text: str) -> str:
    """`text` with control characters spelled out: names in a model must not steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
