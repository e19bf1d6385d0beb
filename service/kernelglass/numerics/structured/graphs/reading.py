"""What both graph kernels share: the forms that a value may take."""

from collections.abc import Mapping
from typing import Any, ClassVar

import orjson

from kernelglass.numerics.structured.counting import CountingKernel
from kernelglass.numerics.structured.graphs.graph import Graph
from kernelglass.numerics.structured.graphs.node_link import read_node_link
from kernelglass.numerics.structured.graphs.smiles import is_smiles, read_smiles
from kernelglass.numerics.structured.kernel import UnfitValueError


class GraphKernel(CountingKernel):
    type = "graph"
    most_nodes: ClassVar[int]

    def read(self, value: Any) -> Graph:
        """Node-link JSON, as an object or as text, or else a SMILES."""
        if is_smiles(value):
            molecule = read_smiles(value)
            if (size := len(molecule.labels)) > self.most_nodes:
                raise UnfitValueError(f"has {size:,} atoms, but the kernel takes at most {self.most_nodes:,}")
            return molecule
        if isinstance(value, str):
            try:
                value = orjson.loads(str(value))
            except orjson.JSONDecodeError as error:
                raise UnfitValueError(f"is not valid JSON, at character {error.pos + 1}") from None
        if not isinstance(value, Mapping):
            raise UnfitValueError('must be a node-link graph, which is an object with "nodes" and "edges", or a SMILES')
        return read_node_link(value, self.most_nodes)

    def text(self, item: Graph) -> str:
        return orjson.dumps(item.node_link()).decode()

    def shown(self, item: Graph) -> dict[str, Any]:
        return item.node_link()
