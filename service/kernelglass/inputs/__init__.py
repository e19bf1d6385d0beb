"""Instances to model space and back: the schema, checking, and the preprocessing steps."""
