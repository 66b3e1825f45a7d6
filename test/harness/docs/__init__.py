"""The manual's examples."""
