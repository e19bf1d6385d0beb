"""What a pickle's names and calls are written down as, and which calls get the file refused.

Safety does not rest on these lists, since nothing is ever called. They are there so that a file made to run code
is reported as one, and not served as if it were sound.
"""

import re
import sys
from functools import lru_cache
from typing import Any

from kernelglass.errors import ModelFileError
from kernelglass.formats import limits
from kernelglass.formats.pickle.source import MalformedError
from kernelglass.formats.records import Name, Record

# Protocols 0 to 2 use the names of Python 2.
_RENAMED_MODULES = {"__builtin__": "builtins", "exceptions": "builtins", "copy_reg": "copyreg"}
_RENAMED_MODULES |= {"commands": "subprocess", "cPickle": "pickle", "urllib2": "urllib.request"}
_RENAMED_BUILTINS = {"xrange": "range", "unicode": "str", "long": "int"}

# The only parts of the standard library that a file may call.
_DATA_CONSTRUCTOR = re.compile(
    r"""builtins\.(bool|int|float|complex|str|bytes|bytearray|list|tuple|dict|set|frozenset|slice|range|object|type
        |getattr|classmethod|staticmethod|property|\w*(Error|Exception|Warning))
    |_?(collections|datetime|decimal|fractions|zoneinfo|array|enum|ipaddress)\.[\w.]+
    |pathlib\.(_local\.)?\w*Path | _?functools\.partial | _?operator\.(itemgetter|attrgetter|methodcaller|getitem)
    |_codecs\.encode | re\._compile | _?random\.Random | uuid\.(Safe)?UUID | time\.struct_time | typing\.[A-Z]\w*
    |types\.(SimpleNamespace|MappingProxyType|MethodType|GenericAlias|CodeType) | argparse\.Namespace
    |logging\.getLogger | _?io\.(Bytes|String)IO | itertools\.count | string\.Template | dataclasses\.(Field|_[A-Z]\w+)
    """,
    re.VERBOSE,
)
# In any other package: a way round to the interpreter or the system, or a function that runs, loads or writes.
_ACTION = re.compile(
    r"""\.(os|posix|nt|sys|subprocess|builtins|importlib|shutil|__builtins__|__globals__)\.
    |\.(eval|exec|system|popen|open|runstring|exec_command|__import__|import_module|load_library|memmap|fromfile
        |loads?|loadtxt|dump|save|savez|savetxt|read_pickle|to_pickle|read_csv|to_csv)$
    |^(pip|ctypes|cffi|requests|urllib3|httpx)\.
    """,
    re.VERBOSE,
)
_BY_VALUE_TYPE = re.compile(
    r"[\w.]*cloudpickle\w*\.(_builtin_type|_make_skeleton_class|_make_skeleton_enum|_class_setstate)"
    r"|dill\._dill\.(_load_type|_create_type)"
)
_CLASS_COMES_FIRST = {"copyreg.__newobj__", "copyreg.__newobj_ex__"}


def name_of(module: Any, attribute: Any) -> Name:
    if not (isinstance(module, str) and isinstance(attribute, str)):
        raise MalformedError("the name of a class is not text")
    if len(module) + len(attribute) > limits.MAX_NAME_LENGTH:
        raise MalformedError("the name of a class is too long")
    module = _RENAMED_MODULES.get(module, module)
    if module == "builtins":
        attribute = _RENAMED_BUILTINS.get(attribute, attribute)
    name = f"{module}.{attribute}"
    if not name.isprintable():  # Names end up in messages and logs.
        raise MalformedError("the name of a class is not text")
    return Name(name)


def record_call(callee: Any, args: Any) -> Record | Name:
    """What stands for the result of `callee(*args)`."""
    if not isinstance(args, tuple):
        raise MalformedError("the arguments of a call are not a tuple")
    if isinstance(callee, Record):
        return _record_indirect_call(callee, args)
    if not isinstance(callee, Name):
        raise MalformedError("it calls something that is not a class or a function")
    if callee.name == "copyreg._reconstructor":  # How protocols 0 and 1 make an instance.
        cls, _base, value = args
        return record_call(cls, () if value is None else (value,))
    if callee.name in _CLASS_COMES_FIRST:
        return record_call(args[0], args[1:])
    if _runs_code(callee.name):
        raise _refusal(callee.name)
    if callee.name == "builtins.getattr" and len(args) == 2 and isinstance(args[0], Name):
        return name_of(args[0].name, args[1])  # How protocols before 4 spell a nested name.
    return Record(callee.name, args)


def _record_indirect_call(callee: Record, args: tuple[Any, ...]) -> Record | Name:
    if _BY_VALUE_TYPE.fullmatch(callee.name):
        label = next((arg for arg in callee.args[:3] if isinstance(arg, str)), None)
        if label is None and callee.args and isinstance(callee.args[0], Record):
            label = next((arg for arg in callee.args[0].args[:3] if isinstance(arg, str)), None)
        return Record(name_of("<saved by value>", label or "class").name, args)
    match callee:
        case Record("functools.partial", _, (Name(function), (cls, *_) as given, keywords, *_)) if function.endswith(
            ".__new__"
        ):
            return record_call(cls, (given, keywords))  # How protocols 2 and 3 pass keywords to __new__.
        case Record("functools.partial", (Name(function), *_)):
            raise _refusal(function)
        case Record("builtins.getattr", (Record(owner), str(method))):
            raise _refusal(name_of(owner, method).name)
    raise _refusal(f"the result of {callee.name}")


@lru_cache(maxsize=1024)
def _runs_code(name: str) -> bool:
    if _ACTION.search(name):
        return True
    return name.partition(".")[0] in sys.stdlib_module_names and not _DATA_CONSTRUCTOR.fullmatch(name)


def _refusal(name: str) -> ModelFileError:
    return ModelFileError(
        f"the file would run code when unpickled: it calls {name}. Nothing was run. "
        "Do not open it with pickle or joblib unless you trust its author."
    )
