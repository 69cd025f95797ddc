"""Checks that a PyTorch or NumPy function gives the same result under every tensor layout."""

from layoutcheck._checker import Checker, Report
from layoutcheck._errors import CannotCheckError, LayoutError, NotRepeatableError, WeakCheckWarning
from layoutcheck._export import assert_export_matches
from layoutcheck._target import serve

assert_layout_independent = Checker().assert_layout_independent
replay = Checker().replay

__all__ = [
    "CannotCheckError",
    "Checker",
    "LayoutError",
    "NotRepeatableError",
    "Report",
    "WeakCheckWarning",
    "assert_export_matches",
    "assert_layout_independent",
    "replay",
    "serve",
]
