"""Turn the remedies that rules propose into text edits, and keep those that pass a trial."""
