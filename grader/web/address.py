"""Where the server listens, and the names by which browsers may call it."""

from __future__ import annotations

import ipaddress
import re
import socket
from dataclasses import dataclass

import psutil

from grader.core.errors import UsageError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_AUTHORITY = r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]{1,5})?"


@dataclass(frozen=True)
class Address:
    url: str  # What links start with, without a trailing slash.
    host: str
    port: int

    @property
    def is_https(self) -> bool:
        return self.url.startswith("https:")

    def allows_host(self, header: str) -> bool:
        """False for another domain that resolves to this machine (DNS rebinding)."""
        name = _parse_host_name(header.lower())
        if name in (*LOOPBACK, self.host.lower(), _parse_host_name(self.url.partition("//")[2])):
            return True
        return self.host not in LOOPBACK and (_is_ip_address(name) or name == socket.gethostname())

    def allows_origin(self, origin: str, host_header: str) -> bool:
        return origin in (self.url, f"http://{host_header}")


def normalize_public_url(text: str) -> str:
    """`--url`, spelled as browsers spell an origin."""
    url = text.lower().rstrip("/")
    if not re.fullmatch(f"https?://{_AUTHORITY}", url):
        raise UsageError(
            f"--url: expected an address without a path, such as https://lab.example.edu, got {text}"
        )
    return url.removesuffix(":443" if url.startswith("https:") else ":80")


def open_listener(host: str, port: int, url: str | None) -> tuple[socket.socket, Address]:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(
            f"cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from None
    # asyncio sets this only on sockets that name their protocol. Without it, replies wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    bound, port = listener.getsockname()[:2]
    name = _find_network_address() if ipaddress.ip_address(bound).is_unspecified else host
    authority = f"[{name}]:{port}" if ":" in name else f"{name}:{port}"
    return listener, Address(url or f"http://{authority}", host, port)


def _find_network_address() -> str:
    """This machine's first address that others can reach."""
    for addresses in psutil.net_if_addrs().values():
        for found in addresses:
            if found.family == socket.AF_INET and not found.address.startswith(("127.", "169.254")):
                return found.address
    return socket.gethostname()


def _parse_host_name(authority: str) -> str:
    found = re.fullmatch(_AUTHORITY, authority)
    return (found["v6"] or found["name"]) if found else "?"


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
