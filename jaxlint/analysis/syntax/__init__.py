"""From text to libcst trees, a piece at a time and only on demand."""
