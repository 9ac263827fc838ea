"""The public interface of the installed code, described as JSON."""

import dataclasses
import enum
import importlib
import inspect

import click

NO_DEFAULT = inspect.Parameter.empty


def find(path):
    """The object at "module:name.attribute"."""
    module, _, names = path.partition(":")
    found = importlib.import_module(module)
    for name in names.split("."):
        found = getattr(found, name)
    return found


def parameters_of(function):
    """Each with its name, its kind and whether it is required. Plain defaults are kept too."""
    return [
        {"name": p.name, "kind": p.kind.name, "required": _is_required(p)}
        | ({"default": p.default} if isinstance(p.default, str | int | float) else {})
        for p in inspect.signature(function).parameters.values()
    ]


def _is_required(parameter):
    is_starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is NO_DEFAULT and not is_starred


def describe(value):
    """A function's parameters; a class's members, fields and methods; nothing of a constant."""
    if inspect.isfunction(value):
        return {"parameters": parameters_of(value)}
    if not inspect.isclass(value):
        return {}
    if issubclass(value, enum.Enum):
        return {"members": list(value.__members__)}
    ours = [c for c in value.__mro__ if c.__module__.startswith(("a", "vqa_harness."))]
    names = sorted({n for c in ours if c.__module__ != "abc" for n in vars(c) if n[0] != "_"})
    described = {"attributes": {name: describe(getattr(value, name, None)) for name in names}}
    if dataclasses.is_dataclass(value):
        described["fields"] = [field.name for field in dataclasses.fields(value)]
        described["parameters"] = parameters_of(value)
    return described


def commands_of(command, words, parent=None):
    """The flags and arguments of a command and of all those below it, by the words typed."""
    context = click.Context(command, parent, **command.context_settings)
    options = [p for p in command.get_params(context) if isinstance(p, click.Option)]
    arguments = [p for p in command.get_params(context) if isinstance(p, click.Argument)]
    described = {
        words: {
            "arguments": [{"required": a.required, "many": a.nargs == -1} for a in arguments],
            "flags": {
                flag: {
                    "takes_value": not option.is_flag,
                    "required": option.required,
                    "many": option.multiple,
                    "choices": list(getattr(option.type, "choices", ())),
                }
                for option in options
                for flag in (*option.opts, *option.secondary_opts)
            },
        }
    }
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            described |= commands_of(command.get_command(context, name), f"{words} {name}", context)
    return described
