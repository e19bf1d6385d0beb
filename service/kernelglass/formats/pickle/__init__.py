"""Reads pickle and joblib files as inert data: no name in a file is ever imported or called.

`machine` follows the file's instructions, but only writes down what they ask for. `values` then turns the records
that it knows (containers, arrays, sparse matrices) into checked values, and leaves the rest as records.
"""

from typing import BinaryIO

from kernelglass.errors import ModelFileError
from kernelglass.formats import limits
from kernelglass.formats.pickle.machine import Machine
from kernelglass.formats.pickle.source import ByteReader
from kernelglass.formats.pickle.values import Resolver

__all__ = ["read_pickle"]

_MOST_DUMPS = 32


def read_pickle(stream: BinaryIO) -> object:
    """The object in a decompressed stream, as plain values, arrays, `Name`s and `Record`s, with no cycles.

    Several dumps, one after the other, come as a tuple.
    """
    source = ByteReader(stream)
    try:
        resolver = Resolver()
        dumps = [resolver.resolve(Machine(source).run())]
        while source.has_another_pickle():
            if len(dumps) == _MOST_DUMPS:
                raise limits.past_limit("dumps", _MOST_DUMPS)
            dumps.append(resolver.resolve(Machine(source).run()))
        return dumps[0] if len(dumps) == 1 else tuple(dumps)
    except OSError as error:
        raise ModelFileError(f"the file cannot be read: {error.strerror or 'input error'}.") from error
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        # Any value can turn up in any place of a damaged file, so these all mean the same.
        raise source.damaged(error) from error
