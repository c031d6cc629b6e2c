"""An abstract interpreter: it walks libcst trees with partly known values and records events."""
