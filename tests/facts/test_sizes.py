"""How the size of a result follows from the arguments, measured."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxlint.knowledge import sizes
from tests.facts.samples import each, resolve

VECTOR, MATRIX = jnp.ones(3), jnp.ones((2, 3))
OTHER_ARGUMENTS = {
    "astype": (int,),
    "clip": (0, 1),
    "expand_dims": (0,),
    "maximum": (0,),
    "minimum": (0,),
    "moveaxis": (0, 1),
    "reshape": (-1,),
    "roll": (1,),
    "swapaxes": (0, 1),
    "where": (0, 1),
}


@each(sizes.JOINING_FUNCTIONS)
def test_joining_keeps_every_piece(name):
    position = sizes.ADDING_FUNCTIONS.get(name)
    arguments = (VECTOR, *[0] * (position - 1), VECTOR) if position else ([VECTOR, VECTOR],)
    assert resolve(name)(*arguments).size == 2 * VECTOR.size


@each(sizes.JOINING_ALONG_AN_AXIS)
def test_a_join_goes_along_the_first_axis_by_default(name):
    pieces = [VECTOR[None]] * 2
    assert resolve(name)(pieces).shape == (2, VECTOR.size)
    assert resolve(name)(pieces, axis=1).shape == (1, 2 * VECTOR.size)


@each(sizes.JOINING_INDEXERS)
def test_an_indexer_keeps_every_piece(name):
    assert resolve(name)[VECTOR, VECTOR].size == 2 * VECTOR.size


@each(sizes.PADDING_FUNCTIONS)
def test_padding_adds_as_many_as_its_widths(name):
    assert resolve(name)(VECTOR, pad_width=(1, 2)).size == VECTOR.size + 3


@each(sizes.DELETING_FUNCTIONS)
def test_deleting_takes_one_item_for_an_index(name):
    assert resolve(name)(VECTOR, obj=1).size == VECTOR.size - 1


@each(sizes.LOCATING_FUNCTIONS)
def test_locating_lists_the_true_entries(name):
    found = resolve(name)(jnp.arange(5) > 2)
    assert isinstance(found, tuple) == sizes.LOCATING_FUNCTIONS[name]
    assert np.ravel(found).tolist() == [3, 4]


@each(sizes.KEEPS_THE_SIZE)
def test_a_function_keeps_the_size(name):
    others = OTHER_ARGUMENTS.get(name.rpartition(".")[2], ())
    assert resolve(name)(MATRIX, *others).size == MATRIX.size


@each(sizes.SIZE_KEEPING_METHODS)
def test_a_method_keeps_the_size(name):
    for array in (MATRIX, np.asarray(MATRIX)):
        assert getattr(array, name)(*OTHER_ARGUMENTS.get(name, ())).size == MATRIX.size


@each(sizes.PICKING_FUNCTIONS)
def test_picking_gives_an_item_for_each_index(name):
    assert resolve(name)(np.ones(3), indices=np.arange(2)).shape == (2,)


@each(sizes.COUNTING_FUNCTIONS)
def test_counting_gives_as_many_as_the_difference(name):
    assert resolve(name)(2, 7).shape == (5,)


@each(sizes.EXTENT_FUNCTIONS)
def test_a_positional_argument_is_a_length(name):
    assert resolve(name)(5).shape == (5,)


@each(sizes.SIZING_PARAMETERS)
def test_the_result_grows_with_its_parameter(name):
    function, (position, keyword) = resolve(name), sizes.SIZING_PARAMETERS[name]
    short = name.rpartition(".")[2]
    leading = {
        "dynamic_slice": (VECTOR, (0,)),
        "dynamic_slice_in_dim": (VECTOR, 0),
        "split": (jax.random.key(0),),
    }.get(short, (1, 2)[:position])
    trailing = (0.0,) if short == "full" else ()
    counts = [(count,) if short == "dynamic_slice" else count for count in (2, 3)]
    assert [len(function(*leading, count, *trailing)) for count in counts] == [2, 3]
    if not trailing:
        assert len(function(*leading, **{keyword: counts[0]})) == 2


@each(sizes.REPEATING_FUNCTIONS)
def test_repeating_multiplies_the_size(name):
    assert resolve(name)(jnp.arange(3), 2).size == 6
