"""Judge findings by running the user's code under JAX, always in child processes.

`watching.watch` observes the user's own command, and `probes.probe` invents the calls. Both rely on
`agent`, the only code that runs beside JAX. Nothing is imported here, so that `jaxlint.testing`
can use the agent cheaply.
"""
