"""Tests of the lowerings of ATen ops, on graphs that are traced with no help from the exporter."""
