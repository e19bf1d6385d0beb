"""Each family's way of explaining, by kind. Importing this makes all their parts storable."""

from kernelglass.core.discovery import family_modules
from kernelglass.explain.family import Family

FAMILIES: dict[str, Family] = {kind: module.FAMILY for kind, module in family_modules("explain").items()}
