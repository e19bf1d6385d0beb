"""Pickle's stack machine, with every call replaced by a record of it.

The standard library's unpicklers allocate whatever length a file declares and hash whatever keys it holds, even
with `find_class` overridden. Here dicts and sets are records too, and bytes are bytearrays that arrays can adopt.
"""

import codecs
import pickle
import struct
from collections.abc import Callable
from typing import Any

from kernelglass.errors import ModelFileError
from kernelglass.formats import limits
from kernelglass.formats.pickle import arrays
from kernelglass.formats.pickle.calls import name_of, record_call
from kernelglass.formats.pickle.source import ByteReader, MalformedError
from kernelglass.formats.records import Name, Record


class Machine:
    """Runs one pickle. joblib puts further ones inside it, one for each array of objects."""

    def __init__(self, source: ByteReader, outer: "Machine | None" = None) -> None:
        self.source = source
        self.read = source.read
        self.stack: list[Any] = []
        self._outer = outer
        self._marked: list[list[Any]] = []
        self._memo: dict[int, Any] = {}
        self._steps = 0
        self._objects = 0

    def run(self) -> Any:
        counts = self._outer or self
        read, limit = self.read, limits.MAX_VALUES
        while (code := read(1)) != pickle.STOP:
            counts._steps += 1
            if counts._steps > limit:
                raise limits.past_limit("values", limit)
            if make := _VALUES.get(code):
                value = make(self)  # This may replace the stack.
                self.stack.append(value)
            elif act := _ACTIONS.get(code):
                act(self)
            else:
                raise MalformedError(f"it holds an instruction ({code[0]:#04x}) that no saved model uses")
        if self._marked or len(self.stack) != 1:
            raise MalformedError("it stops in the middle of an object")
        return self.stack[0]

    def number(self, size: int, signed: bool = False) -> int:
        return int.from_bytes(self.read(size), "little", signed=signed)

    def long(self, size: int) -> int:
        if size > limits.MAX_INTEGER_BYTES:
            raise limits.past_limit("bytes in an integer", limits.MAX_INTEGER_BYTES)
        return self.number(size, signed=True)

    def decimal(self) -> int:
        line = self.source.read_line()
        if len(line) > 2 * limits.MAX_INTEGER_BYTES:
            raise MalformedError("an integer is too long")
        return line == b"01" if line in (b"00", b"01") else int(line.removesuffix(b"L"))

    def text(self, length_size: int, encoding: str = "utf-8") -> str:
        return self.read(self.number(length_size)).decode(encoding, "surrogatepass")

    def quoted_text(self) -> str:
        line = self.source.read_line()
        if len(line) < 2 or line[0] != line[-1] or line[0] not in b"'\"":
            raise MalformedError("a string has no quotes")
        return codecs.decode(line[1:-1], "unicode_escape")

    def name(self) -> Name:
        return name_of(self.source.read_line().decode(), self.source.read_line().decode())

    def take(self, count: int) -> tuple[Any, ...]:
        if len(self.stack) < count:
            raise MalformedError("an instruction lacks its values")
        taken = tuple(self.stack[-count:])
        del self.stack[-count:]
        return taken

    def mark(self) -> None:
        self._marked.append(self.stack)
        self.stack = []

    def take_marked(self) -> list[Any]:
        taken, self.stack = self.stack, self._marked.pop()
        return taken

    def remember(self, index: int | None = None) -> None:
        if index is None:
            index = len(self._memo)
        elif not 0 <= index <= limits.MAX_VALUES:
            raise MalformedError("a reference is out of range")
        self._memo[index] = self.stack[-1]

    def recall(self, index: int) -> Any:
        if index not in self._memo:
            raise MalformedError("it refers to a value that it does not hold")
        return self._memo[index]

    def counted(self, record: Record | Name) -> Record | Name:
        counts = self._outer or self
        counts._objects += 1
        if counts._objects > limits.MAX_OBJECTS:
            raise limits.past_limit("objects", limits.MAX_OBJECTS)
        return record

    def call(self, callee: Any, args: Any) -> Record | Name:
        return self.counted(record_call(callee, args))

    def call_marked(self) -> Record | Name:
        callee, *args = self.take_marked()
        return self.call(callee, tuple(args))

    def call_with_keywords(self) -> Record | Name:
        cls, args, keywords = self.take(3)
        return self.call(cls, (args, keywords))

    def append(self, items: list[Any] | tuple[Any, ...]) -> None:
        target = self.stack[-1]
        (target if isinstance(target, list) else target.items).extend(items)

    def set_items(self, flat: list[Any] | tuple[Any, ...]) -> None:
        self.stack[-1].entries.extend(_pairs(flat))

    def build(self) -> None:
        state = self.stack.pop()
        target = self.stack[-1]
        if not isinstance(target, Record):
            raise MalformedError("it sets attributes on something that is not an object")
        target.state = state
        if target.name in arrays.JOBLIB_ARRAYS:
            target.items = [self._read_joblib_payload(target)]
        elif target.name.endswith("NDArrayWrapper"):
            raise ModelFileError("the file is from a joblib older than 0.10. Save it again with a current joblib.")

    def _read_joblib_payload(self, wrapper: Record) -> Any:
        """joblib writes an array's content straight after the object that describes it."""
        size, is_padded = arrays.joblib_payload(wrapper)
        if size is None:
            if self._outer:
                raise MalformedError("arrays of objects are nested in a way that joblib never writes")
            return Machine(self.source, outer=self).run()
        if is_padded:
            self.read(self.number(1))
        return self.source.read_block(size)

    def check_protocol(self) -> None:
        protocol = self.number(1)
        if protocol > 5:
            raise MalformedError(f"it claims pickle protocol {protocol}, and only 0 to 5 are known")


def _pairs(flat: list[Any] | tuple[Any, ...]) -> list[tuple[Any, Any]]:
    return list(zip(flat[::2], flat[1::2], strict=True))


# Instructions that push a value.
_VALUES: dict[bytes, Callable[[Machine], Any]] = {
    pickle.NONE: lambda m: None,
    pickle.NEWTRUE: lambda m: True,
    pickle.NEWFALSE: lambda m: False,
    pickle.INT: Machine.decimal,
    pickle.LONG: Machine.decimal,
    pickle.BININT: lambda m: m.number(4, signed=True),
    pickle.BININT1: lambda m: m.read(1)[0],
    pickle.BININT2: lambda m: m.number(2),
    pickle.LONG1: lambda m: m.long(m.number(1)),
    pickle.LONG4: lambda m: m.long(m.number(4)),
    pickle.FLOAT: lambda m: float(m.source.read_line()),
    pickle.BINFLOAT: lambda m: struct.unpack(">d", m.read(8))[0],
    # Python 2 strings hold text or bytes; Latin-1 loses neither.
    pickle.STRING: Machine.quoted_text,
    pickle.SHORT_BINSTRING: lambda m: m.text(1, "latin-1"),
    pickle.BINSTRING: lambda m: m.text(4, "latin-1"),
    pickle.UNICODE: lambda m: m.source.read_line().decode("raw-unicode-escape"),
    pickle.SHORT_BINUNICODE: lambda m: m.text(1),
    pickle.BINUNICODE: lambda m: m.text(4),
    pickle.BINUNICODE8: lambda m: m.text(8),
    pickle.SHORT_BINBYTES: lambda m: bytearray(m.read(m.number(1))),
    pickle.BINBYTES: lambda m: m.source.read_block(m.number(4)),
    pickle.BINBYTES8: lambda m: m.source.read_block(m.number(8)),
    pickle.BYTEARRAY8: lambda m: m.source.read_block(m.number(8)),
    pickle.EMPTY_TUPLE: lambda m: (),
    pickle.TUPLE1: lambda m: m.take(1),
    pickle.TUPLE2: lambda m: m.take(2),
    pickle.TUPLE3: lambda m: m.take(3),
    pickle.TUPLE: lambda m: tuple(m.take_marked()),
    pickle.EMPTY_LIST: lambda m: [],
    pickle.LIST: Machine.take_marked,
    pickle.EMPTY_DICT: lambda m: m.counted(Record("builtins.dict")),
    pickle.DICT: lambda m: m.counted(Record("builtins.dict", entries=_pairs(m.take_marked()))),
    pickle.EMPTY_SET: lambda m: m.counted(Record("builtins.set")),
    pickle.FROZENSET: lambda m: m.counted(Record("builtins.frozenset", items=m.take_marked())),
    pickle.DUP: lambda m: m.stack[-1],
    pickle.GET: lambda m: m.recall(m.decimal()),
    pickle.BINGET: lambda m: m.recall(m.read(1)[0]),
    pickle.LONG_BINGET: lambda m: m.recall(m.number(4)),
    pickle.GLOBAL: lambda m: m.counted(m.name()),
    pickle.STACK_GLOBAL: lambda m: m.counted(name_of(*m.take(2))),
    pickle.REDUCE: lambda m: m.call(*m.take(2)),
    pickle.NEWOBJ: lambda m: m.call(*m.take(2)),
    pickle.NEWOBJ_EX: Machine.call_with_keywords,
    pickle.INST: lambda m: m.call(m.name(), tuple(m.take_marked())),
    pickle.OBJ: Machine.call_marked,
}

_ACTIONS: dict[bytes, Callable[[Machine], object]] = {
    pickle.PROTO: Machine.check_protocol,
    pickle.FRAME: lambda m: m.read(8),  # Only a hint for buffering.
    pickle.MARK: Machine.mark,
    pickle.POP: lambda m: m.stack.pop() if m.stack else m.take_marked(),
    pickle.POP_MARK: Machine.take_marked,
    pickle.MEMOIZE: Machine.remember,
    pickle.PUT: lambda m: m.remember(m.decimal()),
    pickle.BINPUT: lambda m: m.remember(m.number(1)),
    pickle.LONG_BINPUT: lambda m: m.remember(m.number(4)),
    pickle.APPEND: lambda m: m.append(m.take(1)),
    pickle.APPENDS: lambda m: m.append(m.take_marked()),
    pickle.ADDITEMS: lambda m: m.append(m.take_marked()),
    pickle.SETITEM: lambda m: m.set_items(m.take(2)),
    pickle.SETITEMS: lambda m: m.set_items(m.take_marked()),
    pickle.BUILD: Machine.build,
}
