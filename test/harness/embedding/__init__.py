"""TensorAD inside other programs."""
