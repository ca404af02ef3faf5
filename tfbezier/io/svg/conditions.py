"""`@media` queries and conditional attributes, as a desktop browser in light mode decides them."""

import operator
import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

import tinycss2

from tfbezier.io.svg.lengths import Size, parse_length

_DISCRETE_FEATURES = {"prefers-color-scheme": "light", "hover": "hover", "pointer": "fine"}
_DISCRETE_FEATURES |= {"any-hover": "hover", "any-pointer": "fine", "forced-colors": "none"}
_DISCRETE_FEATURES |= dict.fromkeys(("prefers-reduced-motion", "prefers-contrast"), "no-preference")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS |= {"=": operator.eq}
_EXTENSIONS = {"http://www.w3.org/1999/xhtml", "http://www.w3.org/1998/Math/MathML"}


def passes_conditions(element: Element) -> bool:
    """Return whether the element's `requiredExtensions` and `systemLanguage` hold, for English."""
    extensions, languages = element.get("requiredExtensions"), element.get("systemLanguage")
    if extensions is not None and not _EXTENSIONS.issuperset(extensions.split() or [""]):
        return False
    return languages is None or bool(re.search(r"(?i)(^|,)\s*en\b", languages))


def evaluate_condition(tokens: Sequence[Any], window: Size | None) -> bool:
    """Evaluate a media query list for a `window`; or, if that is None, an `@supports` condition."""
    alternatives: list[list[Any]] = [[]]
    for token in tokens:
        if token == "," or (token.type == "ident" and token.lower_value == "or"):
            alternatives.append([])
        elif token.type not in ("whitespace", "comment"):
            alternatives[-1].append(token)
    return any(_evaluate_conjunction(terms, window) for terms in alternatives)


def _evaluate_conjunction(terms: list[Any], window: Size | None) -> bool:
    words = {term.lower_value for term in terms if term.type == "ident"}
    holds = words <= {"not", "only", "and", "screen", "all"} and all(
        _evaluate_block(term.content, window) for term in terms if term.type == "() block"
    )
    return holds != ("not" in words)


def _evaluate_block(tokens: Sequence[Any], window: Size | None) -> bool:
    if any(token.type == "() block" for token in tokens):
        return evaluate_condition(tokens, window)
    if window is None:
        return True
    name, _, value = (part.strip() for part in tinycss2.serialize(tokens).lower().partition(":"))
    width, height = window
    features = _DISCRETE_FEATURES | {"orientation": "landscape" if width > height else "portrait"}
    if name in features:
        return features[name] == value if value else features[name] not in ("none", "no-preference")
    if value:
        comparison = {"min-": ">=", "max-": "<="}.get(name[:4], "=")
        name = f"{name.removeprefix('min-').removeprefix('max-')}{comparison}{value}"
    sizes = {"width": width, "height": height, "aspect-ratio": width / (height or 1), "color": 8}
    parts = [part.strip() for part in re.split(r"([<>]=?|=)", name)]
    try:
        values = [sizes.get(p) or parse_length(f"calc({p})", 0) for p in parts[::2]]
    except ValueError:
        return False
    return all(_COMPARISONS[sign](a, b) for a, sign, b in zip(values, parts[1::2], values[1:]))
