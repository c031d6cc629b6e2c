"""A hoisted inner def becomes public and overrides another module's name under `import *`."""

import jax
import jax.numpy as jnp

from helpers import *
from lib import *


def main(steps):
    return float(step(1.0))
