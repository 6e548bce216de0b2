"""Format reports and rule explanations for people and for CI. Read `text` first."""
