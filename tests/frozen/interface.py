"""What programs written against a release rely on, as lines of text that must stay true.

`python -m tests.frozen.interface` adds today's lines to interface.lock. Run it for a release. It takes none away.

What may grow, such as a flag's choices, has a line for each member. What may not, such as the arguments that a caller
has to give, is one line.
"""

import inspect
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import click

import kernelglass
from tests.frozen import surfaces

LOCK = Path(__file__).with_name("interface.lock")


def command_lines(name, command, parent=None):
    context = click.Context(command, parent, **command.context_settings)
    given = [parameter.to_info_dict() for parameter in command.get_params(context)]
    arguments = [info for info in given if info["param_type_name"] == "argument"]
    flags = [info for info in given if info not in arguments]
    yield f"command {name}: needs {sum(info['required'] for info in arguments)} arguments"
    yield f"command {name}: needs the flags {sorted(max(i['opts'], key=len) for i in flags if i['required'])}"
    for info in given:
        label = f"argument {arguments.index(info) + 1}" if info in arguments else max(info["opts"], key=len)
        place, kind = f"command {name} {label}", info["type"]
        takes = "no value" if info.get("is_flag") else f"{info['nargs']} {kind['param_type']}"
        limits = "".join(f", {key} {kind[key]}" for key in ("min", "max", "min_open", "max_open") if key in kind)
        yield f"{place}: takes {takes}{limits}, default {info['default']!r}"
        yield from (f"{place}: may be {choice}" for choice in kind.get("choices", ()))
        yield from (f"{place}: has {key}" for key in ("allow_dash", "dir_okay", "file_okay") if kind.get(key))
        if info["multiple"]:
            yield f"{place}: may be repeated"
        if info in flags:
            yield from (f"{place}: also {other}" for other in info["opts"] + info["secondary_opts"] if other != label)
    for word, inner in getattr(command, "commands", {}).items():
        yield from command_lines(f"{name} {word}", inner, context)


def setting_lines():
    for name, option in surfaces.VARIABLES.items():
        yield f"variable {name}: {(get_args(option.type) or [option.type])[0].__name__}, default {option.default}"
    for name, option in surfaces.MODEL_SETTINGS.items():
        yield f"model setting {name}: default {option.default!r}"


def signature_lines(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    needed = [p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"python {name}: needs {needed}"
    for position, p in enumerate(parameters, 1):
        where = "" if p.kind in (p.KEYWORD_ONLY, p.VAR_KEYWORD) else f" at {position}"
        default = "" if p.default is p.empty else f", default {p.default!r}"
        yield f"python {name}({p.name}): {p.kind.description}{where}{default}"


def python_lines():
    modules = kernelglass, kernelglass.errors, kernelglass.results
    for name, thing in ((name, getattr(module, name)) for module in modules for name in module.__all__):
        if inspect.isfunction(thing):
            yield from signature_lines(name, thing)
        if not inspect.isclass(thing):
            continue
        if issubclass(thing, Exception):
            yield f"python {name}: code {thing.code}"
            yield from (f"python {name}: is a {base.__name__}" for base in thing.__mro__[1:-3])
        if is_dataclass(thing):  # Users read these and do not make them.
            yield from (f"python {name}.{field.name}: a field" for field in fields(thing))
        for member, value in inspect.getmembers(thing):
            if inspect.isfunction(value) and (member[0] != "_" or (name, member) == ("Client", "__init__")):
                yield from signature_lines(f"{name}.{member}", value)
            elif isinstance(value, property) and member[0] != "_":
                yield f"python {name}.{member}: a field"


def types_of(schema):
    if "$ref" in schema:
        return {schema["$ref"].rpartition("/")[2]}
    if parts := alternatives(schema):
        return set().union(*map(types_of, parts))
    kinds = schema.get("type", "any")
    return {kinds} if isinstance(kinds, str) else set(kinds)


def alternatives(schema):
    return [part for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key, ())]


def schema_lines(place, schema, components, sent, seen):
    """A request (`sent`) may come to take more types but not need more fields. For a reply it is the reverse."""
    types = sorted(types_of(schema))
    yield from (f"{place}: may be {kind}" for kind in types) if sent else [f"{place}: is {' or '.join(types)}"]
    yield from _inner_lines(place, schema, components, sent, seen)


def _inner_lines(place, schema, components, sent, seen):
    if "$ref" in schema:
        (name,) = types_of(schema)
        if (place := f"{'request' if sent else 'reply'} {name}") not in seen:
            seen.add(place)
            yield from schema_lines(place, components[name], components, sent, seen)
        return
    for part in alternatives(schema):
        yield from _inner_lines(place, part, components, sent, seen)
    yield from (f"{place}: may equal {value!r}" for value in schema.get("enum", ()))
    yield from (f"{place}: {key} {schema[key]!r}" for key in ("const", "default") if key in schema)
    needed = sorted(schema.get("required", ()))
    if "properties" in schema:
        yield from [f"{place}: needs {needed}"] if sent else (f"{place}.{name}: is always there" for name in needed)
    inner = {f".{name}": field for name, field in schema.get("properties", {}).items()}
    inner |= {"[]": schema.get("items"), ".*": schema.get("additionalProperties")}
    for step, field in inner.items():
        if isinstance(field, dict):
            yield from schema_lines(place + step, field, components, sent, seen)


def http_lines(document):
    components, seen = document["components"]["schemas"], set()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            place, parameters = f"route {method.upper()} {path}", operation.get("parameters", ())
            needed = sorted(parameter["name"] for parameter in parameters if parameter.get("required"))
            yield f"{place}: is {operation['operationId']}, needs {needed}"
            for parameter in parameters:
                where = f"{place} {parameter['in']} {parameter['name']}"
                yield from schema_lines(where, parameter["schema"], components, True, seen)
            for status, body in {"body": operation.get("requestBody", {}), **operation["responses"]}.items():
                for media, content in body.get("content", {}).items():
                    where = f"{place} {status} {media}"
                    yield from schema_lines(where, content["schema"], components, status == "body", seen)


def todays_lines():
    with TemporaryDirectory() as models, TemporaryDirectory() as cache:
        document = surfaces.http_client(Path(models), Path(cache)).get("/openapi.json").json
    commands = command_lines("kernelglass", surfaces.COMMAND_LINE)
    return {*commands, *setting_lines(), *python_lines(), *http_lines(document)}


def grow(lock, lines):
    if broken := sorted(set(lock.read_text().splitlines()) - lines):
        sys.exit("\n".join([f"{lock.name} only grows, and these lines are no longer true:", *broken]))
    lock.write_text("".join(f"{line}\n" for line in sorted(lines)))


if __name__ == "__main__":
    grow(LOCK, todays_lines())
