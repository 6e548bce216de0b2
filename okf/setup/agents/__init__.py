"""Add okf's instructions, MCP server and hooks to the settings of coding agents, and remove them again.

Read `connect` first. Each of the other modules edits one kind of file.
"""
