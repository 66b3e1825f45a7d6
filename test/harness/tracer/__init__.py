"""The tracer's exchanges with NumPy."""
