"""One person's number has several spellings. Variants serve to find a contact, never to address one."""

import re

_BRAZIL_MOBILE_WITHOUT_NINE = re.compile(r"(55\d\d)([6-9]\d{7})")
_MEXICO_WITH_ONE = re.compile(r"521(\d{10})")
_ARGENTINA_WITHOUT_NINE = re.compile(r"54([1-8]\d{9})")


def canonical(digits: str) -> str:
    """Return the spelling that all variants of an international number share."""
    # Eight digits that start with 2 to 5 are a landline, and the same with a 9 in front would be somebody else.
    if match := _BRAZIL_MOBILE_WITHOUT_NINE.fullmatch(digits):
        return f"{match[1]}9{match[2]}"
    if match := _MEXICO_WITH_ONE.fullmatch(digits):
        return f"52{match[1]}"
    if match := _ARGENTINA_WITHOUT_NINE.fullmatch(digits):
        return f"549{match[1]}"
    return digits
