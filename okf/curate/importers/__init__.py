"""Each module is a command of `okf import`: its docstring is the help, `EXAMPLE` a path, and `read` finds concepts."""
