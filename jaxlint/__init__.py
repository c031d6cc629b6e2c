"""jaxlint: a linter for the pitfalls of `jax.jit`. The names here are its Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

from jaxlint.version import __version__

if TYPE_CHECKING:
    from jaxlint.api import check, check_source
    from jaxlint.config import ConfigError
    from jaxlint.findings import Edit, Finding, Fix, Position, Related, Span
    from jaxlint.in_process import watch
    from jaxlint.ipython import load_ipython_extension, unload_ipython_extension
else:

    def __getattr__(name):
        """Load the API on first use: every submodule's import passes through here."""
        if name not in __all__:
            raise AttributeError(f"module 'jaxlint' has no attribute {name!r}")
        if name == "watch":
            return import_module("jaxlint.in_process").watch
        if name.endswith("_ipython_extension"):
            return getattr(import_module("jaxlint.ipython"), name)
        from jaxlint import api, findings

        return getattr(findings, name, None) or getattr(api, name)

    def __dir__():
        return [*globals(), *__all__]


__all__ = [
    "ConfigError",
    "Edit",
    "Finding",
    "Fix",
    "Position",
    "Related",
    "Span",
    "__version__",
    "check",
    "check_source",
    "load_ipython_extension",
    "unload_ipython_extension",
    "watch",
]
