"""What a request costs, whether it is within the limits, and when its turn comes."""
