"""The surfaces that coding agents use: the MCP server, and what an agent's hooks call."""
