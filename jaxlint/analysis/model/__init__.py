"""The vocabulary of the analysis: values, regions of execution, and events."""
