"""The tuned back end, against `-O0`."""
