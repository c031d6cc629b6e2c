"""The project as fixes read it, on CPython's tree as the index is, and the file that they edit."""
