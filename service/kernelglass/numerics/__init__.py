"""Arrays in, arrays out: the arithmetic that families share."""
