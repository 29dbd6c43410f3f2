#!/usr/bin/env python3
"""Usage: read_dump.py DUMP

Prints a whole dump's answers as `amno show --format jsonl` does, but for the order of difference edges. It follows
docs/dumps.md alone, to show that the page is enough.
"""

import ctypes
import decimal
import io
import json
import sys
from fractions import Fraction
from pathlib import Path

XXH64 = ctypes.CDLL("libxxhash.so.0").XXH64
XXH64.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
XXH64.restype = ctypes.c_uint64

Constructors = list[tuple[str, int]]


class Reader(io.BytesIO):
    def has_more(self) -> bool:
        return self.tell() < len(self.getbuffer())

    def number(self) -> int:
        number = shift = 0
        while True:
            (byte,) = self.read(1)
            number |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return number

    def sized(self) -> bytes:
        return self.read(self.number())

    def checked(self, length: int, seed: int) -> tuple[bytes, int]:
        data = self.read(length)
        checksum = int.from_bytes(self.read(8), "little")
        if XXH64(data, len(data), seed) != checksum:
            sys.exit("the dump is damaged or cut short")
        return data, checksum


def read_blocks(file: Reader) -> list[tuple[bytes, Reader]]:
    if file.read(8) != b"\x89AMNO\r\n\x1a" or int.from_bytes(file.read(4), "little") not in (1, 2):
        sys.exit("not a dump of format 1 or 2")
    blocks = []
    checksum = 0
    while file.has_more():
        head, check = file.checked(9, checksum)
        payload, checksum = file.checked(int.from_bytes(head[1:], "little"), check)
        blocks.append((head[:1], Reader(payload)))
    return blocks


def point(number: int) -> object:
    return {"var": f"x{number + 1}"}


def unzigzag(n: int) -> int:
    return -(n + 1) // 2 if n % 2 else n // 2


def read_fraction(data: Reader) -> Fraction:
    length, is_negative = divmod(data.number(), 2)
    size = Fraction(int.from_bytes(data.read(length), "little"), int.from_bytes(data.read(), "little"))
    return -size if is_negative else size


def read_value(answer: Reader, constructors: Constructors) -> object:
    n, kind = divmod(answer.number(), 8)
    if kind == 0:
        return unzigzag(n)
    if kind == 5:
        return Fraction(unzigzag(n // 32), 10 ** (n % 32))
    if kind == 2:
        return point(n)
    if kind == 3:
        data = answer.sized()
        if n == 3:
            return read_fraction(Reader(data))
        return data.decode() if n == 0 else int.from_bytes(data, "little") * (1 if n == 1 else -1)
    name, inputs = constructors[n]
    values = [read_value(answer, constructors) for _ in range(inputs)]
    if n != 1:
        return {"name": name, "args": values} if n else []
    item, tail = values
    if isinstance(tail, list):
        return [item, *tail]
    if isinstance(tail, dict) and "tail" in tail:
        return {"items": [item, *tail["items"]], "tail": tail["tail"]}
    return {"items": [item], "tail": tail}


def read_answer(answer: Reader, inputs: int, outputs: int, constructors: Constructors) -> object:
    values = [read_value(answer, constructors) for _ in range(inputs + outputs)]
    result: dict[str, list[object]] = {"in": values[:inputs], "out": values[inputs:]}
    while answer.has_more():
        pairs = [(point(answer.number()), read_value(answer, constructors)) for _ in range(answer.number())]
        edge = {"left": [left for left, _ in pairs], "right": [right for _, right in pairs]}
        result.setdefault("differ", []).append(edge)
    return result


def decimal_text(number: Fraction) -> str:
    """All its digits if they end, or else 17."""
    places = number.denominator.bit_length()
    ends = 10**places % number.denominator == 0
    context = decimal.Context(prec=number.numerator.bit_length() + places if ends else 17)
    value = context.divide(number.numerator, number.denominator)
    exponent = value.adjusted()
    if ends or -5 < exponent < 17:
        return f"{value:f}"
    return f"{context.scaleb(value, -exponent):f}e{exponent:+03}"


def json_text(value: object) -> str:
    if isinstance(value, list):
        return "[" + ",".join(map(json_text, value)) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{json_text(item)}' for key, item in value.items()) + "}"
    return decimal_text(value) if isinstance(value, Fraction) else json.dumps(value, ensure_ascii=False)


def main() -> None:
    (_, header), *blocks, (last_tag, ending) = read_blocks(Reader(Path(sys.argv[1]).read_bytes()))
    header.number()  # run
    header.number()  # started
    header.sized()  # release
    header.sized()  # program
    for _ in range(header.number()):
        header.sized()  # argument
    inputs, outputs = header.number(), header.number()
    constructors = [(header.sized().decode(), header.number()) for _ in range(header.number())]
    count = 0
    for _, block in blocks:
        while block.has_more():
            answer = read_answer(Reader(block.sized()), inputs, outputs, constructors)
            print(json_text(answer))
            count += 1
    ending.number()  # outcome
    if last_tag != b"E" or ending.number() != count:
        sys.exit("the dump is incomplete")


if __name__ == "__main__":
    main()
