"""Parsing XML within limits, without loading anything that it refers to."""

import codecs
from contextlib import AbstractContextManager
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.io.diagnostics import prefix_errors

_TRUNCATION_ERRORS = (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)


class SourceElement(Element):
    """An element with the line number and the byte offsets of its start tag and its end tag."""

    line_number = start_offset = end_offset = 0


def parse_xml(data: bytes, encoding: str | None = None) -> SourceElement:
    """Return the root element. Tags in the root's namespace lose their prefixes.

    Args:
        data: The document.
        encoding: Overrides the document's own declaration.
    """
    # Templates leave white space before the XML declaration, which the standard forbids.
    skipped = data[: len(data) - len(data.lstrip())]
    skipped_line_count = skipped.count(b"\n")
    builder = TreeBuilder(SourceElement)
    parser = expat.ParserCreate(encoding)
    namespace_stack: list[dict[str, str]] = [{}]
    root_namespace = None
    element_count = 0

    def start_element(name: str, attributes: dict[str, Any]) -> None:
        nonlocal element_count, root_namespace
        element_count += 1
        if len(namespace_stack) > limits.MAX_NESTING:
            raise Error(f"elements are nested past the limit of {limits.MAX_NESTING}")
        if element_count > limits.MAX_ELEMENTS:
            raise Error(f"is over the limit of {limits.MAX_ELEMENTS:,} elements")
        namespace_stack.append({k[6:]: v for k, v in attributes.items() if k[:5] == "xmlns"})
        prefix, _, tag = name.rpartition(":")
        namespace = next((s[prefix] for s in reversed(namespace_stack) if prefix in s), None)
        if element_count == 1:
            root_namespace = namespace
        elif namespace and root_namespace and namespace != root_namespace:
            tag = f"{prefix}:{tag}"
        element: Any = builder.start(tag, attributes)
        element.line_number = parser.CurrentLineNumber + skipped_line_count
        element.start_offset = parser.CurrentByteIndex + len(skipped)

    def end_element(name: str) -> None:
        namespace_stack.pop()
        element: Any = builder.end(name)
        element.end_offset = parser.CurrentByteIndex + len(skipped)

    reference_count = data.count(b"&")

    def check_entity(name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        # Illustrator defines its namespaces and styles as entities, so plain ones must work.
        if value is None:
            raise Error(f"the entity {name[:40]!r} is external; external entities are not loaded")
        if "&" in value or len(value) * reference_count > limits.MAX_RECORD_BYTES:
            raise Error(f"the entity {name[:40]!r} holds other entities or expands too far")

    parser.StartElementHandler, parser.EndElementHandler = start_element, end_element
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, check_entity
    parser.buffer_text = parser.specified_attributes = True
    try:
        parser.Parse(data[len(skipped) :], True)
    except expat.ExpatError as error:
        cause = _describe_error(error, data[len(skipped) + parser.ErrorByteIndex :][:4])
        raise Error(f"line {error.lineno + skipped_line_count}: {cause}") from None
    except Error as error:
        raise Error(f"line {parser.CurrentLineNumber + skipped_line_count}: {error}") from None
    except LookupError, ValueError:
        raise Error("is in an unsupported encoding; save it as UTF-8") from None
    root: Any = builder.close()
    return root


def format_location(element: Element) -> str:
    """Return the line number and tag of an element from `parse_xml`, for a message."""
    return f"line {getattr(element, 'line_number', 0)}: <{element.tag}>"


def add_error_location(element: Element) -> AbstractContextManager[None]:
    """Prefix the message of an `Error` in the block with the element's location."""
    return prefix_errors(format_location(element))


def index_by_id(root: Element) -> dict[str, Element]:
    """Return the elements that have an id, keyed by `#id`; of duplicates, the first."""
    elements: dict[str, Element] = {}
    for element in root.iter():
        if name := element.get("id") or element.get("xml:id"):
            elements.setdefault(f"#{name}", element)
    return elements


def _describe_error(error: expat.ExpatError, next_bytes: bytes) -> str:
    cause = expat.ErrorString(error.code)
    if cause in _TRUNCATION_ERRORS:
        return "the XML is truncated"
    if codecs.utf_8_decode(next_bytes, "replace")[0].startswith("\ufffd"):
        return "is not in its encoding (UTF-8, unless it declares another); save it as UTF-8"
    return f"is not valid XML ({cause})"
