"""The restructure agent's demo cases."""

from ..case import Case

CASES: tuple[Case, ...] = ()
