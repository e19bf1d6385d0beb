"""The report for people, as sections to draw."""
