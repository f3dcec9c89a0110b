"""The `merehaven-mcp` command."""

import argparse
import logging
import os
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..client import Client
from ..domain.values import digest, to_json
from ..errors import MerehavenError
from . import jsonrpc
from .calls import Desk
from .gateway import Gateway
from .jsonrpc import Message, Receive
from .listening import Listener
from .servers import CommandServer, Server, UrlServer


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "merehaven-mcp",
        usage="%(prog)s --agent NAME [options] (--url URL | -- COMMAND…)",
        description="Stand in front of an MCP server, and have each tool call reviewed. "
        "It reads MEREHAVEN_URL and MEREHAVEN_TOKEN.",
    )
    parser.add_argument("--agent", required=True, metavar="NAME", help="the agent's name in Merehaven")
    parser.add_argument("--url", help="the server's Streamable HTTP address")
    parser.add_argument("--header", action="append", default=[], metavar="'NAME: VALUE'", help="sent to that address")
    parser.add_argument("--listen", type=int, metavar="PORT", help="serve HTTP on 127.0.0.1, in place of stdio")
    parser.add_argument("--requested-by", metavar="ACCOUNT", help="its user, who cannot decide its calls")
    parser.add_argument("command", nargs="*", metavar="COMMAND", help="the command that starts the server")
    return parser


def _options() -> argparse.Namespace:
    parser = _parser()
    options = parser.parse_args()
    if bool(options.url) == bool(options.command):
        parser.error("give either --url URL, or -- and the server's command")
    if options.url and not options.url.startswith(("http://", "https://")):
        parser.error("--url must start with http:// or https://")
    if options.command and not shutil.which(options.command[0]):
        parser.error(f"there is no program “{options.command[0]}”")
    if not all(":" in header for header in options.header):
        parser.error("write each --header as 'NAME: VALUE'")
    if not 0 <= (options.listen or 0) <= 65535:
        parser.error("--listen takes a port, up to 65535")
    return options


def main() -> None:
    options = _options()
    logging.basicConfig(format="merehaven-mcp: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    headers = {name.strip(): value.strip() for name, _, value in (each.partition(":") for each in options.header)}

    def connect(receive: Receive) -> Server:
        return UrlServer(options.url, headers, receive) if options.url else CommandServer(options.command, receive)

    try:
        desk = Desk(Client(), options.agent, _place(options), options.requested_by)
        with suppress(KeyboardInterrupt):
            if options.listen is None:
                _serve_stdio(lambda to_client: Gateway(desk, connect, to_client))
            else:
                _serve_http(options.listen, lambda to_client: Gateway(desk, connect, to_client))
    except (MerehavenError, OSError) as error:
        sys.exit(f"merehaven-mcp: {error}")


def _place(options: argparse.Namespace) -> str:
    """A digest of what makes the server the one it is. A command's environment may choose a test or a live account."""
    environment = {name: value for name, value in os.environ.items() if name not in ("_", "SHLVL", "OLDPWD")}
    here = [options.command, socket.gethostname(), Path.cwd(), environment]
    # With the token, so that nobody can test a guess at a header against the digest.
    there = [options.url, options.header, os.environ.get("MEREHAVEN_TOKEN")]
    return digest(to_json([there if options.url else here, options.requested_by]))


def _serve_stdio(open_gateway: Callable[[Receive], Gateway]) -> None:
    writing = threading.Lock()

    def to_client(message: Message) -> None:
        with writing, suppress(OSError):
            sys.stdout.buffer.write(jsonrpc.as_line(message))
            sys.stdout.buffer.flush()

    gateway = open_gateway(to_client)
    try:
        for line in filter(bytes.strip, sys.stdin.buffer):
            try:
                messages = jsonrpc.parse(line)
            except ValueError as error:
                to_client(jsonrpc.error_for(None, jsonrpc.PARSE_ERROR, f"This line could not be read: {error}."))
                continue
            for message in messages:
                gateway.from_client(message)
    finally:
        gateway.close()


def _serve_http(port: int, open_gateway: Callable[[Receive], Gateway]) -> None:
    with Listener(port, open_gateway) as listener:
        print(f"Listening at http://127.0.0.1:{listener.server_port}/mcp", file=sys.stderr, flush=True)
        listener.serve_forever()
