"""The functions of the Python API. They never print, write a file or run the code they check."""

import os
from collections.abc import Iterable, Mapping

from jaxlint.config import ConfigError, Configs
from jaxlint.engine import Checker, apply_baseline, check_paths
from jaxlint.findings import Finding
from jaxlint.source import Document
from jaxlint.source.document import names_notebook
from jaxlint.source.paths import absolute

StrPath = str | os.PathLike[str]


def check(
    paths: StrPath | Iterable[StrPath] = ".",
    *,
    settings: Mapping[str, object] | None = None,
    config: StrPath | None = None,
    isolated: bool = False,
) -> list[Finding]:
    """Check files and folders as the command does, and return the findings in order.

    `settings` has the keys of `[tool.jaxlint]`, and overrides any config file. `config` applies
    one file to everything, and `isolated` none. Raises `ConfigError` for a bad setting.
    """
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    names = [os.fspath(path) for path in listed]
    return check_paths(names, _configs(settings, config, isolated), fixes=True)


def check_source(
    source: str | bytes,
    filename: StrPath = "<source>",
    *,
    settings: Mapping[str, object] | None = None,
    config: StrPath | None = None,
    isolated: bool = False,
) -> list[Finding]:
    """Check `source` as if it were saved as `filename`, which decides its config and imports."""
    checker, path = Checker(_configs(settings, config, isolated)), absolute(filename)
    if isinstance(source, str) and not names_notebook(path):
        checker.overlay(Document.from_text(path, source))  # A coding comment no longer applies.
    else:
        data = source.encode(errors="surrogatepass") if isinstance(source, str) else source
        checker.workspace.piped[path] = data
    return apply_baseline(checker.check(path, fixes=True).findings, checker)


def _configs(
    settings: Mapping[str, object] | None, config: StrPath | None, isolated: bool
) -> Configs:
    if config and isolated:
        raise ConfigError("`config` cannot be combined with `isolated`")
    return Configs(settings, os.fspath(config) if config else None, isolated)
