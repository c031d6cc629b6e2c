"""How the network libraries hand a model its weights, where no argument shows them."""

from jaxlint.knowledge.names import within

VARIABLE_READERS = {"haiku.get_parameter": 0, "haiku.get_state": 1}
"""They give a part of what the running `apply` was given at this position."""

VARIABLE_METHODS = {"param": "params"}
"""The same among the methods of a linen module, each with the collection that it reads."""

SPLITTERS = within("flax.nnx", "split")
"""They give a module's structure, and then one state for each filter, or just one."""

MERGERS = within("flax.nnx", "merge")
"""They make a module like the one that was split, which holds the given states."""

UPDATERS = within("flax.nnx", "update")
"""They put other weights into the module that they are given first, as an optimizer's step does."""

MODE_SWITCHES = ("eval", "set_attributes", "view")
"""Methods of an NNX module, or functions of NNX, that may set the flags of its layers."""

IN_PLACE_OPTIONS = ("hijax", "ref")
"""With either, an NNX Variable changes in place under any trace, as a `Ref` does."""

IN_PLACE_SETTERS = within("flax.nnx", "var_defaults vars_as with_vars")
"""They take those options for many Variables at once. A Variable's constructor takes them too."""

IN_PLACE_SETTING = "flax_hijax_variable"
"""The entry of `flax.config` that does the same for all of them."""
