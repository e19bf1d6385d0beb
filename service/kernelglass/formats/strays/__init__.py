"""Strays: files of preprocessing that lie with a model, but not as a pickle in its own folder."""
