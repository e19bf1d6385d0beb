"""The folder of models: found, compiled into a private cache, watched for changes, and mapped when asked for."""

from kernelglass.registry.direct import open_path
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.registry.registry import Registry
from kernelglass.registry.snapshot import Served, Snapshot

__all__ = ["ModelSettings", "Registry", "Served", "Snapshot", "open_path"]
