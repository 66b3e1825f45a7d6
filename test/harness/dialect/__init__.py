"""The chosen rewrites of upstream, and the workarounds for its bugs."""
