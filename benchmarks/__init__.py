"""Speed comparisons with other implementations. Run one with `python -m benchmarks.NAME`."""
