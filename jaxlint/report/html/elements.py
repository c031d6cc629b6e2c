"""Build the page as a tree, so that the user's text can only ever be text."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from jaxlint.engine.anchors import Documents
from jaxlint.findings import Span
from jaxlint.report.text import printable
from jaxlint.source import Unreadable

Content = Element | str | None

_MOST_ROWS = 8
_LONGEST_LINE = 400


def tag(name: str, *children: Content | Iterable[Content], **attributes: str) -> Element:
    """`tag("p.note", "text", data_start="1")` is `<p class="note" data-start="1">text</p>`."""
    name, *classes = name.split(".")
    element = Element(name, {k.replace("_", "-"): printable(v) for k, v in attributes.items()})
    if classes:
        element.set("class", " ".join(classes))
    for child in children:
        for each in [child] if child is None or isinstance(child, Element | str) else child:
            _append(element, each)
    return element


def _append(parent: Element, child: Content) -> None:
    if isinstance(child, Element):
        parent.append(child)
    elif child and len(parent):
        parent[-1].tail = (parent[-1].tail or "") + printable(child)
    elif child:
        parent.text = (parent.text or "") + printable(child)


def prose(text: str) -> list[Content]:
    """A message, with what it has in backticks set as code."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0:
        return [text]
    return [tag("code", piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def excerpt(span: Span, documents: Documents, context: int, label: str = "") -> Element | None:
    """The numbered lines of `span` and so many round it, with the span marked."""
    try:
        lines = documents(span.filename).lines(span.cell)
    except Unreadable:
        return None
    last = min(span.end.row, span.start.row + _MOST_ROWS - 1)
    rows = range(max(span.start.row - context, 1), min(last + context, len(lines)) + 1)

    def line(row: int) -> Element:
        text = lines[row - 1][:_LONGEST_LINE].replace("\t", " ")
        if not span.start.row <= row <= last:
            return tag("span.line", text, data_row=str(row))
        start = span.start.column - 1 if row == span.start.row else len(text) - len(text.lstrip())
        end = span.end.column - 1 if row == span.end.row else len(text)
        note = tag("i", label) if label and row == last else None
        marked = text[:start], tag("mark", text[start:end]), text[end:], note
        return tag("span.line", marked, data_row=str(row))

    return tag("pre.source", map(line, rows)) if rows else None
