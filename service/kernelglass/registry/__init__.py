"""The folder of models: found, compiled into a private cache, mapped, and watched for changes."""

from kernelglass.registry.direct import open_path
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.registry.snapshot import Served, Snapshot
from kernelglass.registry.watch import Registry

__all__ = ["ModelSettings", "Registry", "Served", "Snapshot", "open_path"]
