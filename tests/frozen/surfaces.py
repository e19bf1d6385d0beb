"""The ways in that users have. The checks of the interface and of the replies import private modules only here."""

from dataclasses import fields

from kernelglass.cli import main
from kernelglass.core.settings import Settings, variable_of
from kernelglass.registry import Registry
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app

COMMAND_LINE = main
VARIABLES = {variable_of(option.name): option for option in fields(Settings)}
MODEL_SETTINGS = {option.name: option for option in fields(ModelSettings)}


def http_client(models, cache, **options):
    settings = Settings(models=models, cache_dir=cache, **options)
    registry = Registry(settings)
    registry.refresh()
    return build_app(Inference(registry, settings), settings).test_client()
