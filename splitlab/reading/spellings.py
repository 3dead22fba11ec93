"""Ways of typing one word, told apart from values whose case means something."""

import re
from collections import defaultdict
from collections.abc import Mapping

_SHORT_WORDS = frozenset(["no", "ok", "ja", "si", "sí", "on", "up"])
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_GENOTYPE = re.compile(r"(?:(.)\1+)+")


def case_variants(counts: Mapping[str, int]) -> list[list[str]]:
    """Groups of values that differ only in case, the commonest of each first."""
    groups = defaultdict(list)
    for text in counts:
        groups[text.casefold()].append(text)
    return [
        sorted(group, key=lambda text: (-counts[text], text.swapcase())) for group in groups.values() if len(group) > 1
    ]


def only_typing(groups: list[list[str]], values: set[str]) -> bool:
    """Whether the case looks accidental throughout: whole words, in lower case, capitals or with a capital first."""
    folded = {value.casefold() for value in values}

    def accidental(group: list[str]) -> bool:
        word = group[0].casefold()
        is_word = sum(map(str.isalpha, word)) > 2 and not _GENOTYPE.fullmatch(word)
        usual = {word, word.upper(), word.title(), word.capitalize(), group[0].lower()}
        odd = [text for text in group if text not in usual]
        # A long name may have one spelling of its own, like McDonald.
        regular = len(odd) <= (len(word) > 4)
        return regular and (is_word or word in _SHORT_WORDS or folded in _INITIALS)

    return all(map(accidental, groups))
