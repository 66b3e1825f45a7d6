"""Checks of the passes and pipelines as a whole."""
