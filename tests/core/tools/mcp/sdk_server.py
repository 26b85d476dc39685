"""A server made with the official Python SDK: sdk_server.py [PORT]."""

import sys

from mcp.server.mcpserver import Context, Image, MCPServer

server = MCPServer("sample")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
def picture() -> Image:
    """Draws."""
    return Image(data=b"\x89PNG\r\n\x1a\n", format="png")


@server.tool()
async def grow(context: Context) -> str:
    """Adds a tool."""
    server.add_tool(lambda: "new", name="sprout")
    await context.session.send_tool_list_changed()
    return "grown"


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
