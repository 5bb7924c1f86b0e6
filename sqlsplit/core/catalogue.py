"""The steps that make a split, by name. Recipes, macros and flags follow from their signatures.

The front defines them, and lists each one here, so that nothing below it needs to import it.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

Steps: TypeAlias = dict[str, Callable[..., Any]]
Function = TypeVar("Function", bound=Callable[..., Any])

# The methods of `Log`, the protocols, and the methods of `Split` that give another split.
BEFORE: Steps = {}
PROTOCOLS: Steps = {}
AFTER: Steps = {}
# A protocol that takes the parts from the log itself has no rule, and so no macro.
GIVEN: Steps = {}
SPLITTING = ChainMap(GIVEN, PROTOCOLS)
STEPS = ChainMap(AFTER, GIVEN, PROTOCOLS, BEFORE)
# For each protocol that gives folds, what makes one alone. It also takes `fold`.
ONE_FOLD: Steps = {}


def registered(steps: Steps) -> Callable[[Function], Function]:
    def add(function: Function) -> Function:
        steps[function.__name__] = function
        return function

    return add
