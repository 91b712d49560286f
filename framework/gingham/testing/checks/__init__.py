"""The checks of the contract clauses: those for all methods, and those for each kind."""
