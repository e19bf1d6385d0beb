"""Replies and cards as sections, which the terminal and a notebook both draw. They are read as plain JSON."""
