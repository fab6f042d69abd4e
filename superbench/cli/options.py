"""Groups of options that several commands share. The only code that relies on how typer reads a function."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import wraps

type Command = Callable[..., None]


def with_options(**readers: Callable[..., object]) -> Callable[[Command], Command]:
    """Give a command each reader's options. What the reader makes of them arrives under the reader's name."""

    def decorate(command: Command) -> Command:
        groups = {name: _parameters(reader) for name, reader in readers.items()}

        @wraps(command)
        def run(**given: object) -> None:
            for name, options in groups.items():
                given[name] = readers[name](**{option.name: given.pop(option.name) for option in options})
            command(**given)

        parameters = [parameter for parameter in _parameters(command) if parameter.name not in readers]
        parameters += [option for options in groups.values() for option in options]
        # typer takes names and defaults from the signature, and types from the annotations.
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    """Annotations may name types that are imported only for type checking."""
    return list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values())
