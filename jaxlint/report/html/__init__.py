"""A watched run as one HTML page, which needs no network and no other file."""

from jaxlint.report.html.document import page

__all__ = ["page"]
