"""Questions that rules ask of the recorded events."""
