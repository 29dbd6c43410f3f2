"""Big tables, made once and kept, with their right results worked out here."""

import random
from pathlib import Path
from typing import Callable, Iterable

EDGES_FOR_A_POINT = 5
Rows = Callable[[], Iterable[tuple[int, int]]]
ROW_FORMATS = {".csv": "%d,%d\n", ".pl": "edge(%d,%d).\n", ".flg": "Next = {%d:%d};\n"}


def table(path: Path, rows: Rows) -> Path:
    """The file's suffix says how a row is written."""
    if not path.exists():
        partial, row_format = path.with_suffix(".partial"), ROW_FORMATS[path.suffix]
        with partial.open("w") as file:
            file.writelines(row_format % row for row in rows())
        partial.rename(path)
    return path


def cycle(size: int) -> list[int]:
    """The points of one random cycle, in order from point 0."""
    return [0, *random.Random(1).sample(range(1, size), size - 1)]


def cycle_rows(order: list[int]) -> Rows:
    return lambda: sorted(zip(order, order[1:] + order[:1]))


def graph_rows(edges: int) -> Rows:
    def rows() -> Iterable[tuple[int, int]]:
        draw, points = random.Random(2).random, edges // EDGES_FOR_A_POINT
        yield 0, 1
        for _ in range(edges - 1):
            yield int(draw() * points), int(draw() * points)

    return rows


def image_size(folder: Path, edges: int) -> tuple[int, int]:
    """How many edges leave point 0, and how many points it reaches."""
    kept = folder / f"graph-{edges}.image"
    if not kept.exists():
        successors: list[list[int]] = [[] for _ in range(edges // EDGES_FOR_A_POINT)]
        for source, target in graph_rows(edges)():
            successors[source].append(target)
        image: set[int] = set()
        tier = {0}
        while tier:
            tier = {target for source in tier for target in successors[source]} - image
            image |= tier
        kept.write_text(f"{len(successors[0])} {len(image)}")
    degree, size = kept.read_text().split()
    return int(degree), int(size)
