"""One module per family of rules. The catalog imports them all, which is what registers their checks."""
