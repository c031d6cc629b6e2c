"""How the network libraries hand a model its weights, where no argument shows them."""

from jaxlint.knowledge.names import within

WEIGHTS_MAKER = "init"
"""The method that makes a network's weights, from a key and then from examples of its inputs."""

VARIABLE_READERS = {"haiku.get_parameter": 0, "haiku.get_state": 1}
"""They give a part of what the running `apply` was given at this position."""

VARIABLE_METHODS = {"param": "params"}
"""The same among the methods of a linen module, each with the collection that it reads."""

INITIAL_VALUE_TAKERS = (
    within("flax.linen.initializers jax.nn.initializers", "constant")
    | within("haiku", "get_parameter initializers.Constant")
    | {"numpyro.param"}
)
"""What they are given only starts a parameter off. A step uses the stored value in its place."""

PHASE_FUNCTIONS = {"haiku.running_init": False}
PHASE_METHODS = {"has_variable": True, "is_initializing": False, "is_mutable_collection": False}
"""They tell `init` from `apply`, the latter for a linen module. Each has its answer in `apply`."""

SPLITTERS = within("flax.nnx", "split")
"""They give a module's structure, and then one state for each filter, or just one."""

MERGERS = within("flax.nnx", "merge")
"""They make a module like the one that was split, which holds the given states."""

UPDATERS = within("flax.nnx", "update")
"""They put other weights into the module that they are given first, as an optimizer's step does."""

VALUE_SETTER = "set_value"
"""The method of an NNX Variable that assigns its `value`."""
ATTRIBUTE_SETTER = "set_attributes"
"""The method of an NNX module that sets each attribute which it names, in its submodules too."""
RESEEDER = "flax.nnx.reseed"
"""It starts a module's streams of keys again."""
MODE_SWITCHES = ("eval", ATTRIBUTE_SETTER, "view")
"""Methods of an NNX module, or functions of NNX, that may set the flags of its layers."""

IN_PLACE_OPTIONS = ("hijax", "ref")
"""With either, an NNX Variable changes in place under any trace, as a `Ref` does."""

IN_PLACE_SETTERS = within("flax.nnx", "var_defaults vars_as with_vars")
"""They take those options for many Variables at once. A Variable's constructor takes them too."""

IN_PLACE_SETTING = "flax_hijax_variable"
"""The entry of `flax.config` that does the same for all of them."""

SOWING_METHOD = "sow"
"""The one by which a Linen module puts any value, even a Python one, among its variables."""

IN_PLACE_PACKAGES = ("jax.experimental.pallas", "jax.pallas", "jax.ref", "jax.Ref", "pandas")
"""A file that imports from one of these has objects whose `x.at[i]` can be changed in place."""
EMPTY_REF_MAKER = "jax.empty_ref"
