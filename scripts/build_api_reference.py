"""Print docs/api.md, the API reference, from the docstrings of the public names."""

import importlib
import inspect
import re
import textwrap
from annotationlib import Format
from collections.abc import Iterator
from typing import Any

NAMESPACES = ("tfbezier", "tfbezier.layers", "tfbezier.tokenizers", "tfbezier.texture")
# Overrides that Keras documents, and parts of the generators' internal interface.
_OMITTED_METHODS = re.compile(
    r"_.*|build.*|call|.*_config|.*_own_variables|compute_(loss|mask|metrics|output_.*)"
    r"|.*_hyperparameters|embed_category"
)


def format_reference() -> str:
    """Return the reference as Markdown."""
    parts = ["# API reference", "Generated from the docstrings by `make docs`."]
    documented_ids = set()
    for namespace in NAMESPACES:
        module = importlib.import_module(namespace)
        members = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
        members = {
            name: member
            for name, member in members.items()
            if callable(member) and id(member) not in documented_ids
        }
        documented_ids |= set(map(id, members.values()))
        parts += [f"## {namespace}", ", ".join(f"[{name}](#{name.lower()})" for name in members)]
        for name, member in members.items():
            parts += _format_member(name, member, "###")
            if inspect.isclass(member):
                for method_name, method in _list_methods(member, members.values()):
                    parts += _format_member(f"{name}.{method_name}", method, "####")
    return "\n\n".join(filter(None, parts))


def _list_methods(cls: type, public_members: Any) -> Iterator[tuple[str, Any]]:
    """Yield the documented methods and properties, except those that a public base class has."""
    names: dict[str, None] = {}
    for base in cls.__mro__:
        if base is not cls and (
            base in public_members or not base.__module__.startswith("tfbezier")
        ):
            break
        names |= dict.fromkeys(vars(base))
    for name in names:
        member = getattr(cls, name, None)
        is_function = inspect.isroutine(member) or isinstance(member, property)
        if is_function and member.__doc__ and not _OMITTED_METHODS.fullmatch(name):
            yield name, member


def _format_member(name: str, member: Any, heading: str) -> list[str]:
    signature = "" if isinstance(member, property) else _format_signature(member)
    code = signature and f"```python\n{name}{signature}\n```"
    return [f"{heading} {name}", code, _format_docstring(inspect.cleandoc(member.__doc__ or ""))]


def _format_signature(member: Any) -> str:
    function = member.__init__ if inspect.isclass(member) else member
    if not inspect.isfunction(getattr(function, "__func__", function)):
        return ""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return signature.replace(parameters=parameters, return_annotation=signature.empty).format(
        max_width=88
    )


def _format_docstring(docstring: str) -> str:
    """Convert Google-style sections to Markdown."""

    def format_section(match: re.Match[str]) -> str:
        title, body = match[1], textwrap.dedent(match[2]).strip()
        if title == "Example":
            return f"```python\n{body}\n```\n"
        if title not in ("Returns", "Yields"):
            body = re.sub(r"^(\S[^:\n]*):", r"- `\1`:", body, flags=re.MULTILINE)
        return f"**{title}**\n\n{body}\n"

    return re.sub(r"^(\w[\w ]*):\n((?: {4}.*\n?)+)", format_section, docstring, flags=re.M).strip()


if __name__ == "__main__":
    print(format_reference())
