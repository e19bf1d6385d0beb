"""Calling a server, and checking its explanations. Nothing here imports Flask, NumPy or the engine."""

from kernelglass.client.calls import Client
from kernelglass.client.verification import verify

__all__ = ["Client", "verify"]
