"""The hub: every registered project's knowledge, in one store for each user."""
