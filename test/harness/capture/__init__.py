"""What `tensorad.export` makes of the features of PyTorch that are more than an op."""
