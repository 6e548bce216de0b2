"""Plans: the one way that proposed edits reach the bundle."""
