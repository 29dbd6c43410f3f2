"""What the benchmarks give at any size, worked out without amno."""

from functools import cache
from math import comb, factorial

# Counts that only the same search could give: OEIS A000170, twice A014552, and A220471.
QUEENS = {13: 73712, 14: 365596}
LANGFORD_PAIRINGS = {11: 35584, 12: 216288}
TYPED_TERMS = {9: 904318, 10: 9006364}


def random_numbers(count: int) -> list[int]:
    numbers = [42]
    for _ in range(count):
        numbers.append(numbers[-1] * 48271 % 2147483647)
    return numbers[1:]


@cache
def sorted_hash(count: int) -> int:
    result = 0
    for number in sorted(random_numbers(count)):
        result = (result * 31 + number) % 1000000007
    return result


def sum_of_depths(count: int) -> int:
    """A key hangs under the later of its two neighbours among the keys that came before it."""
    keys = list(dict.fromkeys(number % 1000000 for number in random_numbers(count)))
    order = [-1, *sorted(keys), -2]
    below, above = dict(zip(order[1:], order)), dict(zip(order, order[1:]))
    for key in reversed(keys):
        above[below[key]], below[above[key]] = above[key], below[key]
    depths = {-1: 0, -2: 0}
    for key in keys:
        depths[key] = 1 + max(depths[below[key]], depths[above[key]])
    return sum(depths.values())


def derangements(count: int) -> int:
    return sum((-1 if k % 2 else 1) * (factorial(count) // factorial(k)) for k in range(count + 1))


def catalan(n: int) -> int:
    return comb(2 * n, n) // (n + 1)


@cache
def tak(x: int, y: int, z: int) -> int:
    return z if x <= y else tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y))


@cache
def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def most_collatz_steps(last: int) -> int:
    steps = [0, 0]
    for start in range(2, last + 1):
        n, count = start, 0
        while n >= start:
            n, count = 3 * n + 1 if n % 2 else n // 2, count + 1
        steps.append(count + steps[n])
    return max(steps)


def sum_of_derivatives(count: int) -> int:
    """By Leibniz's rule. `bell[k]` is the kth derivative of Exp(X*X) at X=3, where Exp(u) stands for u+1."""
    bell = [3 * 3 + 1, 6 * (3 * 3 + 1)]
    for k in range(1, 7):
        bell.append(6 * bell[k] + 2 * k * bell[k - 1])
    return sum(((3 + n) * bell[7] + 7 * bell[6]) % 1000003 for n in range(1, count + 1))


def edit_distance(length: int) -> int:
    """Myers's algorithm: the differences down a column of the table are the bits of two integers."""
    first, second = ([(k * k * 7919 + k * word * 104729) % 1000003 % 4 for k in range(1, length + 1)]
                     for word in (1, 2))
    places = [sum(1 << place for place, found in enumerate(first) if found == letter) for letter in range(4)]
    whole = (1 << length) - 1
    rises, falls = whole, 0
    for letter in second:
        stays = (((places[letter] & rises) + rises) ^ rises) | places[letter] | falls
        gains, losses = (falls | ~(stays | rises)) << 1 | 1, (stays & rises) << 1
        rises, falls = (losses | ~(stays | gains)) & whole, stays & gains & whole
    return length + rises.bit_count() - falls.bit_count()
