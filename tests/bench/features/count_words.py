"""The twin of words.flg."""

import sys


def main() -> None:
    counts: dict[str, int] = {}
    with open(sys.argv[1], encoding="utf-8") as file:
        for line in file:
            for word in line.lower().split():
                counts[word] = counts.get(word, 0) + 1
    word = min(counts, key=lambda each: (-counts[each], each))
    print(word, counts[word], sep="\t")


main()
