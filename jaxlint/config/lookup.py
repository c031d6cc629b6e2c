"""Finding the config and the baseline that are nearest to a file."""

import os
from collections.abc import Iterator, Mapping

from jaxlint.config.files import layers_in, read_layers
from jaxlint.config.schema import ConfigError, validated
from jaxlint.config.settings import Settings
from jaxlint.source.paths import absolute

BASELINE_NAME = "jaxlint-baseline.json"


def ancestors(path: str) -> Iterator[str]:
    """Yield an absolute path, and then each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


class Configs:
    """The settings of every file. Config files are read once; any method may raise `ConfigError`.

    `options` are settings that override the files'. `config_file` applies one file to everything,
    and `isolated` none. With `ignore_noqa`, suppression comments count for nothing. With
    `noqa_prefixes`, a `noqa` comment may give a prefix of codes, as it may under flake8.
    """

    def __init__(
        self,
        options: Mapping[str, object] | None = None,
        config_file: str | None = None,
        isolated: bool = False,
        *,
        ignore_noqa: bool = False,
        noqa_prefixes: bool = False,
        ignore_baseline: bool = False,
    ) -> None:
        self.ignore_noqa = ignore_noqa
        self.noqa_prefixes = noqa_prefixes
        self._ignore_baseline = ignore_baseline
        self._cwd = absolute()
        self._isolated = isolated
        self._searching = not (isolated or config_file)
        self._overrides = validated(options or {}, self._cwd)
        if "extend" in self._overrides.values:
            raise ConfigError("`extend` can be set only in a config file")
        layers = read_layers(absolute(config_file), self._cwd) if config_file else []
        self._fallback = Settings(self._cwd, [*layers, self._overrides])
        self._by_folder: dict[str, Settings] = {}

    @property
    def for_run(self) -> Settings:
        """The working directory's settings, which decide what concerns a run as a whole."""
        return self.settings_in(self._cwd)

    def settings_for(self, filename: str) -> Settings:
        return self.settings_in(os.path.dirname(filename))

    def settings_in(self, folder: str) -> Settings:
        settings, visited = self._fallback, []
        for each in ancestors(folder) if self._searching else ():
            if each in self._by_folder:
                settings = self._by_folder[each]
                break
            visited.append(each)
            if layers := layers_in(each):
                settings = Settings(each, [*layers, self._overrides])
                break
        self._by_folder.update(dict.fromkeys(visited, settings))
        return settings

    def excludes(self, path: str) -> bool:
        """Whether a walk from the project's root would have left `path` out by `exclude`."""
        for each in ancestors(path):
            settings = self.settings_for(each)
            is_inside = each.startswith(os.path.join(settings.root, ""))
            if (is_inside or each == path != settings.root) and settings.exclude.match(each):
                return True
        return False

    def baseline_for(self, filename: str) -> str | None:
        """The baseline that is configured, or else the nearest with the usual name."""
        if self._ignore_baseline:
            return None
        if (configured := self.settings_for(filename).baseline) or self._isolated:
            return configured
        candidates = (os.path.join(each, BASELINE_NAME) for each in ancestors(filename))
        return next(filter(os.path.isfile, candidates), None)
