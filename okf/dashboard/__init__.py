"""The dashboard: one page that needs no server and no network."""
