"""Reading what a project knows."""
