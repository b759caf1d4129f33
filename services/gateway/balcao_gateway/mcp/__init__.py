"""The MCP server. Only `server` imports the SDK, and `endpoint` loads it at the first request."""
