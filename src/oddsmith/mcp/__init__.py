"""An MCP server, through which an assistant can ask, follow, list and score."""
