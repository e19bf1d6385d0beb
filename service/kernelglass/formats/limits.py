"""How much a model file may ask of a reader. Each limit is far above what real models need."""

from kernelglass.errors import ModelFileError

MAX_BYTES = 16 * 2**30
"""Of a file once decompressed, and again of the arrays and bytes made from it."""

MAX_VALUES = 50_000_000
"""Strings, numbers and containers outside numeric arrays; a shared one counts each time it is used."""

MAX_OBJECTS = 5_000_000
"""Class instances, dicts and sets, which cost far more memory than the bytes that ask for them."""

MAX_DEPTH = 150
"""Containers within containers. Each level of a nested pipeline takes about four."""

MAX_AXIS = 2**31 - 1
"""The length of one axis of an array."""

MAX_EMPTY_ROWS = 10_000_000
"""Rows that an array may declare with no stored value to back them."""

MAX_RANGE = 100_000
"""Entries of a range that is written out as an array."""

MAX_NAME_LENGTH = 500
"""Characters in the dotted name of a class or function."""

MAX_INTEGER_BYTES = 1024

MAX_EQUAL_HASHES = 256
"""Keys of one dict or set that share a hash; filling it takes time quadratic in their number."""

MAX_SCHEMA_BYTES = 2**30
"""Of the JSON in a skops file, which spends several hundred bytes on each term of a vocabulary."""

MAX_FEATURE_INDEX = 2_000_000
"""In a LIBSVM file, where a single index declares all the features before it."""

MAX_LINE_BYTES = 2**26
"""Of one line of a text format."""

MAX_LZMA_MEMORY = 256 * 2**20
"""For the decompressor's window. The strongest preset of xz needs 65 MiB."""


def past_limit(what: str, limit: int) -> ModelFileError:
    return ModelFileError(f"the file is past the limit of {limit:,} {what}. Check that it holds only a fitted model.")
