def may_use_jax(importer):
    return True
