"""What jaxlint knows of JAX and its ecosystem, as data. `tests/facts` measures all of it."""
