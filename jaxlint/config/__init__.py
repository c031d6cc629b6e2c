"""Settings: where they are read from, and which rules and files they choose."""

from jaxlint.config.files import CONFIG_NAMES
from jaxlint.config.lookup import BASELINE_NAME, Configs
from jaxlint.config.schema import OUTPUT_FORMATS, ConfigError
from jaxlint.config.settings import Settings

__all__ = ["BASELINE_NAME", "CONFIG_NAMES", "OUTPUT_FORMATS", "ConfigError", "Configs", "Settings"]
