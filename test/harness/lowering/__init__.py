"""What `--tad-to-linalg` hands to another compiler."""
