"""The part of the verifier that runs inside the user's process.

It is copied to a temporary directory under another name, so it imports only itself and
`jaxlint.claims` (both relatively), and the standard library of Python 3.10. It never imports JAX
before the user's program does, and never keeps the user's objects alive: that could cure the very
recompile it is looking for.
"""
