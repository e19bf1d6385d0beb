"""Kernels over undirected graphs whose nodes have labels."""
