- id: jaxlint
  name: jaxlint
  description: Find the pitfalls of jax.jit in Python files and notebooks
  entry: jaxlint check --force-exclude
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

# This one runs the project's code, so it needs the project's own environment, with jaxlint and JAX.
- id: jaxlint-verify
  name: jaxlint verify
  description: Find the pitfalls of jax.jit, and probe each finding under JAX
  entry: jaxlint verify --force-exclude
  language: system
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
