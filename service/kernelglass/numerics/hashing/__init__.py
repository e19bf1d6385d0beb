"""Locality-sensitive hashing: most of the nearest rows, for much less work than finding them all."""
