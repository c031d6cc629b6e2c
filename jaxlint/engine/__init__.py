"""From paths to findings: discovery, the check itself, workers, the cache and the baseline."""

from jaxlint.engine.batch import apply_baseline, check_files, check_paths
from jaxlint.engine.checker import Checked, Checker, Fixed

__all__ = ["Checked", "Checker", "Fixed", "apply_baseline", "check_files", "check_paths"]
