"""Answer questions about what a project knows: `search`, `show`, `why`, `log`, `status` and the briefing.

Each command has a module of its name, which the command line and the MCP server both call. Read `search` first.
"""
