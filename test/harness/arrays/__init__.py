"""Array files and literals, against NumPy."""
