"""Readers of scikit-learn's transformers. `transformers.py` has the table of them all."""
