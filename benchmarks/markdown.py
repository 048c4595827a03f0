"""Tables and figures that read well both in a terminal and pasted into the docs."""


def table(header: list[str], rows: list[list[str]]) -> str:
    """The first column is text, and the others are figures."""
    first, *others = (max(3, *map(len, column)) for column in zip(header, *rows, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]

    def line(cells: list[str]) -> str:
        return f"| {' | '.join([cells[0].ljust(first), *map(str.rjust, cells[1:], others, strict=True)])} |"

    return "\n".join(map(line, [header, rule, *rows]))


def seconds(value: float) -> str:
    return f"{value:.{3 if value < 0.1 else 2 if value < 10 else 1}f} s"


def memory(size: int) -> str:
    return f"{size / 1e9:.2f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
