"""That the manual is true: its examples, and its table of folders."""
