"""The chosen rewrites of upstream, against the oracle."""
