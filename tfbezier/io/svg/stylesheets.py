"""The cascade: each element's specified properties, from attributes, style sheets and `style`."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from tfbezier.errors import Error
from tfbezier.io.svg.conditions import evaluate_condition
from tfbezier.io.svg.lengths import Size
from tfbezier.io.svg.style import ATTRIBUTES, CSS_PROPERTIES, MARKER_PROPERTIES, Properties
from tfbezier.io.svg.transforms import is_css_transform

_MAX_CSS_CHARACTERS = 8 << 20
_BASE_MATCHING_STEPS, _MATCHING_STEPS_PER_ELEMENT = 500_000, 200
_UNLAYERED = 1 << 30
_SHORTHANDS = {
    "marker": MARKER_PROPERTIES,
    "background-color": ("background",),
    "animation-name": ("animation",),
}
_VISIBILITY_PROPERTIES = {"display", "visibility", "opacity", "fill-opacity", "stroke-opacity"}
_VISIBILITY_PROPERTIES |= {"clip-path"}


class _Declaration(NamedTuple):
    priority: tuple[bool, int]
    name: str
    value: str


def run_cascade(root: Element, window: Size) -> dict[Element, Properties]:
    """Return the properties that are specified on each element, for a `window` of that size."""
    matched, keyframe_properties = _match_sheets(root, window)
    styles = {}
    for element in root.iter():
        style = {key: value.strip() for key, value in element.items() if key in ATTRIBUTES}
        declarations = [*matched.get(element, ()), *_parse_inline(element.get("style", ""))]
        for declaration in sorted(declarations, key=lambda item: item.priority):
            style[declaration.name] = declaration.value
        # What an animation reveals is visible, although its initial value hides it.
        animated = {e.get("attributeName", "") for e in element if e.tag in ("animate", "set")}
        if style.get("animation", "none") != "none":
            animated |= keyframe_properties
        for name in animated & _VISIBILITY_PROPERTIES:
            style[name] = "initial"
        styles[element] = {name: value for name, value in style.items() if value}
    return styles


@lru_cache(maxsize=256)
def _parse_inline(text: str) -> list[_Declaration]:
    return _extract_declarations(_parse_block(_check_length(text)), _UNLAYERED + 1) if text else []


def _check_length(css: str) -> str:
    if len(css) > _MAX_CSS_CHARACTERS:
        raise Error(f"its CSS is over the limit of {_MAX_CSS_CHARACTERS >> 20} MiB")
    return css


def _parse_block(content: Any) -> list[Any]:
    return tinycss2.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True)


def _extract_declarations(items: Iterable[Any], layer: int) -> list[_Declaration]:
    """Return the valid declarations of the properties that affect geometry or visibility."""
    declarations = []
    for item in items:
        if item.type != "declaration":
            continue
        name = item.name if item.name.startswith("--") else item.lower_name
        if name in CSS_PROPERTIES or name in _SHORTHANDS or name.startswith("--"):
            value = tinycss2.serialize(t for t in item.value if t.type != "comment").strip()
            if value and (name != "transform" or "var(" in value or is_css_transform(value)):
                names = _SHORTHANDS.get(name, [name])
                declarations += [_Declaration((item.important, layer), n, value) for n in names]
    return declarations


class _RuleCollector:
    """Adds the rules that apply to a matcher. `@import` is ignored, so that nothing is loaded."""

    def __init__(self, window: Size) -> None:
        self.matcher = cssselect2.Matcher()
        self.keyframe_properties: set[str] = set()
        self._window = window
        self._layers: dict[str, int] = {}
        self._selector_characters = 0

    def add_rules(self, items: list[Any], selector: str | None, layer: int) -> None:
        """Add the content of a block; `selector` is that of the enclosing rule, if any."""
        if selector and (declarations := _extract_declarations(items, layer)):
            for compiled in self._compile_selectors(selector):
                self.matcher.add_selector(compiled, declarations)
        for item in items:
            if item.type == "qualified-rule":
                nested = self._nest_selector(tinycss2.serialize(item.prelude), selector)
                self.add_rules(_parse_block(item.content), nested, layer)
            elif item.type == "at-rule":
                self._add_at_rule(item, selector, layer)

    def _add_at_rule(self, rule: Any, selector: str | None, layer: int) -> None:
        items = _parse_block(rule.content or [])
        match rule.lower_at_keyword:
            case "media" if evaluate_condition(rule.prelude, self._window):
                self.add_rules(items, selector, layer)
            case "supports" if evaluate_condition(rule.prelude, None):
                self.add_rules(items, selector, layer)
            case "layer":
                for name in tinycss2.serialize(rule.prelude).split(","):
                    layer = self._layers.setdefault(name.strip(), len(self._layers))
                self.add_rules(items, selector, layer)
            case "keyframes":
                for frame in (item for item in items if item.type == "qualified-rule"):
                    declarations = _extract_declarations(_parse_block(frame.content), layer)
                    self.keyframe_properties |= {item.name for item in declarations}

    def _nest_selector(self, selector: str, parent: str | None) -> str:
        if parent is None:
            return selector
        self._selector_characters += len(parent) * (selector.count("&") + 1)
        if self._selector_characters > _MAX_CSS_CHARACTERS:
            raise Error("its nested CSS selectors expand too far")
        selector = selector if "&" in selector else f"& :is({selector.strip()})"
        return selector.replace("& :is(>", "& > :is(").replace("&", f":is({parent})")

    def _compile_selectors(self, text: str) -> Iterator[Any]:
        try:
            selectors = cssselect2.compile_selector_list(text)
        except cssselect2.SelectorError:
            return  # Browsers ignore the rule too.
        except SyntaxError, MemoryError:
            raise Error("a CSS selector is too complex") from None
        yield from (selector for selector in selectors if selector.pseudo_element is None)


def _match_sheets(
    root: Element, window: Size
) -> tuple[dict[Element, list[_Declaration]], set[str]]:
    """Return each element's declarations by ascending specificity, and the animated properties."""
    sheets = [
        sheet.text
        for sheet in root.iter("style")
        if sheet.text
        and sheet.get("type", "").lower() in ("", "text/css")
        and evaluate_condition(tinycss2.parse_component_value_list(sheet.get("media", "")), window)
    ]
    if not _check_length("".join(sheets)):
        return {}, set()
    collector = _RuleCollector(window)
    for sheet in sheets:
        collector.add_rules(tinycss2.parse_stylesheet(sheet, True, True), None, _UNLAYERED)

    remaining = _BASE_MATCHING_STEPS + _MATCHING_STEPS_PER_ELEMENT * sum(1 for _ in root.iter())

    def count_steps(step_count: int) -> None:
        nonlocal remaining
        remaining -= step_count
        if remaining < 0:
            raise Error("its CSS selectors take too many steps to match")

    class CountingWrapper(cssselect2.ElementWrapper):
        """Counts each attribute access, since a selector can backtrack for hours."""

        def __getattribute__(self, name: str) -> Any:
            count_steps(1)
            return super().__getattribute__(name)

    matched = {}
    for wrapper in CountingWrapper.from_xml_root(root).iter_subtree():
        declarations = [item for *_, items in collector.matcher.match(wrapper) for item in items]
        count_steps(len(declarations))
        matched[wrapper.etree_element] = declarations
    return matched, collector.keyframe_properties
