"""Versions are text in this protocol, such as v0.1.0, and numbers in the registry."""

from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import VersionNotFoundError
from kernelglass.formats.file_names import version_number
from kernelglass.service.inference import Inference


class VersionNames:
    """What clients call the versions of one model that are ready."""

    def __init__(self, inference: Inference, model_name: str) -> None:
        self._inference, self._model_name = inference, model_name
        self._numbers: dict[str, int] = {}
        self.names: dict[int, str] = {}
        # Settings get copied along to later versions, and a name must go on meaning the same model.
        for number, stated in sorted(inference.ready_versions(model_name).items()):
            is_first = bool(stated) and self._numbers.setdefault(stated, number) == number
            self.names[number] = stated if is_first else str(number)

    def number_of(self, name: str | None) -> int | None:
        """None stands for the default version."""
        if name is None:
            return None
        number = self._numbers.get(name, version_number(name))
        if number is None or not (name.isdigit() or number in self.names):
            self._inference.resolve(self._model_name)  # which says so if the model is unknown or still loading
            raise VersionNotFoundError(
                f"Model {quoted(self._model_name)} has no version {quoted(name)} that is ready. "
                f"It has {listed(self.names.values())}."
            )
        return number
