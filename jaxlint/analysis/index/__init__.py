"""The project index: what each file says, what its names mean, and who calls what."""
