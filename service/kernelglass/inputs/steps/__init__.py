"""Fitted preprocessing steps. Each maps a matrix to a matrix, and back as far as that is exact."""
