"""HNSW: a walk along links between near rows finds most of the nearest, and reads few of the others."""
