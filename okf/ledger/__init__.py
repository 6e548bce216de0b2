"""Records, journals, the fold and the views."""
