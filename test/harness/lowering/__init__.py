"""What `--tad-to-linalg` hands to another compiler, and the values of the numerical ops."""
