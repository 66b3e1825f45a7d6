"""The Python side of the tests. lit runs each as `python -m harness.<area>.<module>`."""
