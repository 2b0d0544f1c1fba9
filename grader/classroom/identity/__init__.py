"""Joins identities into students. The result depends on the set of identities, not their order."""
