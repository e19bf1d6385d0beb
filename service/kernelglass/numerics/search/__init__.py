"""Finding the stored rows that are nearest to a point."""
