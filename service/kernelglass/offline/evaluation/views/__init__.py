"""The report for people: its sections, their plots, and the HTML page."""
