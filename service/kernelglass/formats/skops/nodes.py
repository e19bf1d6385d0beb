"""From the nodes of a skops schema to the values and records that a pickle of the same object gives."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelglass.formats import limits
from kernelglass.formats.pickle import arrays
from kernelglass.formats.pickle.calls import name_of, record_call
from kernelglass.formats.pickle.source import MalformedError
from kernelglass.formats.pickle.sparse import SPARSE_CLASS, sparse_array
from kernelglass.formats.pickle.values import hashable
from kernelglass.formats.records import Name, Record
from kernelglass.formats.skops.archive import Archive

Node = dict[str, Any]


class Nodes:
    """skops writes a shared object out each time that it is used, so the schema is a tree. Only files are shared."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._depth = archive, 0
        self._files: dict[tuple[Any, str], Any] = {}

    def value(self, node: Node) -> Any:
        self._depth += 1
        if self._depth > limits.MAX_DEPTH:
            raise limits.past_limit("levels of nesting", limits.MAX_DEPTH)
        value = self._build(node)
        self._depth -= 1
        return value

    def _build(self, node: Node) -> Any:
        content: Any = node.get("content")
        match node["__loader__"]:
            case "JsonNode":
                return _plain(content)
            case "ListNode":
                return self._each(content)
            case "TupleNode":
                return tuple(self._each(content))
            case "SetNode":
                return set(hashable(self._each(content)))
            case "DictNode":
                return self._dict(node)
            case "DefaultDictNode" | "_DictWithDeprecatedKeysNode":
                return self.value(content["main"])
            case "SliceNode":
                return slice(content["start"], content["stop"], content["step"])
            case "FunctionNode" if content:  # the first protocol's spelling
                return name_of(content["module_path"], content["function"])
            case "FunctionNode" | "TypeNode":
                return _name(node)
            case "PartialNode":
                state = tuple(self.value(content[key]) for key in ("func", "args", "kwds", "namespace"))
                return Record("functools.partial", state[:1], state)
            case "BytesNode" | "BytearrayNode":
                return self._file(Archive.content, node)
            case "NdArrayNode":
                return self._array(node)
            case "DTypeNode":
                empty = self.value(content)
                return empty.dtype if isinstance(empty, np.ndarray) else Record("numpy.dtype")
            case "SparseMatrixNode":
                return self._file(Archive.sparse, node)
            case "ConstructorFromReduceNode":
                call = record_call(_name(node), self.value(content))
                return range(*call.args) if isinstance(call, Record) and call.name == "builtins.range" else call
            case "ObjectNode" | "TreeNode":
                return self._object(node)
        # Bound methods, random generators and the like: a supported estimator predicts without them.
        return Record(_name(node).name)

    def _each(self, nodes: Any) -> list[Any]:
        if not isinstance(nodes, list):
            raise MalformedError("a list is missing")
        return [self.value(node) for node in nodes]

    def _file(self, read: Callable[[Archive, str], Any], node: Node) -> Any:
        key = read, node["file"]
        if key not in self._files:
            self._files[key] = read(self._archive, node["file"])
        return self._files[key]

    def _dict(self, node: Node) -> dict[Any, Any]:
        """JSON turned every key into text, so their types stand beside them."""
        kinds, content = self.value(node["key_types"]), node["content"]
        keys = [
            key if kind.name in ("builtins.str", "numpy.str_") else _key(key)
            for key, kind in zip(content, kinds, strict=True)
        ]
        return dict(zip(hashable(keys), map(self.value, content.values()), strict=True))

    def _array(self, node: Node) -> Any:
        if node["type"] == "numpy":
            array = self._file(Archive.array, node)
            is_scalar = node["__class__"] != "ndarray" and isinstance(array, np.ndarray) and array.ndim == 0
            return arrays.scalar(bytearray(array.tobytes()), array.dtype) if is_scalar else array
        shape = arrays.checked_shape(self.value(node["shape"]))
        if not shape:
            return Record("numpy.ndarray")
        items = self._each(node["content"])
        for _ in shape[1:]:
            items = [item for row in items for item in list.copy(row)]
        return arrays.array_of_objects(items, shape)

    def _object(self, node: Node) -> Any:
        record = record_call(_name(node), ())
        if not isinstance(record, Record):
            raise MalformedError("an object has no class")
        record.state = self.value(node["content"]) if "content" in node else None
        match = SPARSE_CLASS.fullmatch(record.name)
        return sparse_array(record, match[1]) if match else record


def _name(node: Node) -> Name:
    return name_of(node["__module__"], node["__class__"])


def _plain(text: str) -> Any:
    """Containers have nodes of their own. One in here would escape the limits."""
    if text.lstrip().startswith(("[", "{")):
        raise MalformedError("a plain value is a container")
    return json.loads(text)


def _key(text: str) -> Any:
    try:
        return _plain(text)
    except ValueError:  # a subclass of str
        return text
