"""The rules' pages."""

import os

from jaxlint.catalog import RULES

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
# A wheel carries the pages inside the package; an editable install leaves them in the checkout.
_FOLDERS = os.path.join(_PACKAGE, "pages"), os.path.join(os.path.dirname(_PACKAGE), "rules")


def page_path(code: str) -> str:
    folder = next(filter(os.path.isdir, _FOLDERS), _FOLDERS[0])
    return os.path.join(folder, f"{code}-{RULES[code].name}.md")


def page(code: str) -> str:
    """The Markdown that explains a rule."""
    with open(page_path(code), encoding="utf-8") as file:
        return file.read()
