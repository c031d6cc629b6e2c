"""Probes that start from a test: its calls are real, and only their repetition is ours."""
