"""A stand-in for the process that compiles model files."""

from kernelglass.registry.compiling import child


class InProcessChild:
    """Does the compiling process's work without the second that an interpreter takes to start."""

    busy_seconds = 0

    def __init__(self, cache, limits):
        self.cache, self.memory_bytes = cache, limits[1]

    def send(self, source):
        self.source = source

    def receive(self):
        return child.outcome_of(self.source.path, self.source.stamp, self.cache, self.memory_bytes)

    def close(self):
        pass
