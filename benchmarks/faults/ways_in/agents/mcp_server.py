"""The supplier as an MCP server, on the official SDK."""

from mcp.server.mcpserver import MCPServer

from . import supplier

if __name__ == "__main__":
    server = MCPServer("supplier", log_level="CRITICAL")
    server.add_tool(supplier.pay)
    server.run()
