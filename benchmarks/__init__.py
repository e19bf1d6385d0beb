"""Speed and memory beside other implementations. `make bench` runs them and writes benchmarks/README.md."""
