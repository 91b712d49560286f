"""Checks of the plugin contract, which every built-in method also passes."""

from gingham.testing.contract import CLAUSES, ContractError, check_plugin

__all__ = ["CLAUSES", "ContractError", "check_plugin"]
