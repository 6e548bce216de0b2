"""Each module here reads one other system's files, and `importing` writes what it found."""
