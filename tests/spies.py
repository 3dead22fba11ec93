"""Shows that a path ran, where its result is meant to be the same as another's."""

from pkgutil import resolve_name
from types import SimpleNamespace


def spy(monkeypatch, path):
    """A list that gains the `arguments`, `options` and `result` of each call to the function at a dotted path."""
    calls, function = [], resolve_name(path)

    def recorded(*arguments, **options):
        result = function(*arguments, **options)
        calls.append(SimpleNamespace(arguments=arguments, options=options, result=result))
        return result

    monkeypatch.setattr(path, recorded)
    return calls
