"""Probes: run the user's own code round a finding, on inputs and with repetition that we invent."""
