"""interpret's explainable boosting machines, and pyGAM's models."""

from kernelglass.families.additive.read import ebm, pygam
from kernelglass.formats.sklearn.readers import Reader

READERS = {
    **dict.fromkeys(ebm.TASKS, Reader(ebm.map_ebm, ebm.entry_step)),
    **dict.fromkeys(pygam.MODELS, Reader(pygam.map_gam, pygam.entry_step)),
    pygam.CLASSIFIER: Reader(pygam.map_gam, pygam.entry_step, classes=lambda fitted: pygam.CLASSES),
}
