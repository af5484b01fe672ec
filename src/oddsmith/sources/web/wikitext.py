"""Wikitext as readable text. Wikipedia's own rendering would fill in today's templates."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mwparserfromhell.nodes import Node, Template
    from mwparserfromhell.wikicode import Wikicode

_HIDDEN_TAGS = ("ref", "references", "gallery", "imagemap", "timeline", "templatestyles")
_HIDDEN_LINK = re.compile(r"\s*(file|image|category):", re.I)
_HIDDEN_TEMPLATE = re.compile(
    r"(cite|citation|sfn|efn|harv|refn|reflist|use|short description|pp|cn|defaultsort)\b", re.I
)
_LAYOUT = ("abbr", "df", "mf", "style", "class", "image", "image_size", "alt")
_SEPARATORS = {"br": " ", "tr": "\n", "td": " | ", "th": " | "}


def readable(wikitext: str) -> str:
    import mwparserfromhell

    # One unclosed '' would otherwise leave the whole table or template around it unparsed.
    text = _text(mwparserfromhell.parse(wikitext, skip_style_tags=True))
    lines = (" ".join(line.split()) for line in re.sub(r"'{2,}|__[A-Z]+__", "", text).split("\n"))
    return "\n".join(filter(None, lines))


def _text(code: "Wikicode | None") -> str:
    return "".join(map(_node, code.nodes)) if code else ""


def _node(node: "Node") -> str:
    from mwparserfromhell import nodes

    match node:
        case nodes.Text():
            return str(node)
        case nodes.HTMLEntity():
            return str(node.normalize())
        case nodes.Heading():
            return _text(node.title)
        case nodes.Wikilink() if not _HIDDEN_LINK.match(str(node.title)):
            return _text(node.text or node.title)
        case nodes.ExternalLink():
            return _text(node.title if node.brackets else node.url)
        case nodes.Tag() if str(node.tag).lower() not in _HIDDEN_TAGS:
            separator, text = _SEPARATORS.get(str(node.tag).lower()), _text(node.contents)
            return separator + text.strip() if separator else text
        case nodes.Template() if not _HIDDEN_TEMPLATE.match(str(node.name).strip()):
            return _arguments(node)
    return ""


def _arguments(template: "Template") -> str:
    """Infoboxes, dates and amounts keep their facts in their arguments."""
    block, parts = "\n" in str(template), []
    for argument in template.params:
        name, value = _text(argument.name).strip(), _text(argument.value).strip()
        if name.isdigit():
            parts.append(value)
        elif value and name not in _LAYOUT:
            parts.append(f"{name}: {value}")
    return "\n".join(["", *parts, ""]) if block else " ".join(parts)
