"""Headings, sentences, tables and charts, and their HTML. It knows nothing of models."""
