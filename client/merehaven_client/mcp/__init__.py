"""`merehaven-mcp`, which stands in front of an MCP server and has each tool call reviewed.

It relays JSON-RPC as it comes, and so needs no MCP library and passes on methods that it has never heard of.
"""
