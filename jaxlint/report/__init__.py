"""Findings as text for people, and in the formats that CI systems read."""
