"""The one table of options. Flags, `KERNELGLASS_*` variables and the settings reference all come from it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


def _option(default: Any, description: str) -> Any:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True, kw_only=True)
class Settings:
    models: Path = _option(Path("models"), "The registry folder.")
    cache_dir: Path | None = _option(None, "Where compiled models go. Default: kernelglass in the user's cache folder.")
    host: str = _option("127.0.0.1", "The address to listen on.")
    port: int = _option(8000, "The port to listen on.")
    workers: int | None = _option(None, "Worker processes. Default: the CPUs that this process may use.")
    default_model: str | None = _option(None, "The model for requests that name none.")
    max_body_bytes: int = _option(32 * 2**20, "The largest request body.")
    max_predict_rows: int = _option(10_000, "The most instances in one prediction request.")
    max_explain_rows: int = _option(256, "The most instances in one explanation request.")
    max_work: int = _option(10**12, "The most arithmetic for one request, in multiply-adds of a matrix product.")
    max_reply_values: int = _option(5_000_000, "The most values in one reply.")
    compile_seconds: int = _option(600, "The time that compiling one model file may take.")
    compile_memory_bytes: int = _option(8 * 2**30, "The memory that compiling one model file may take.")
