"""Check where the server is to listen, and claim the port. Imports nothing slow, so a mistake shows at once."""

import errno
import ipaddress
import os
import re
import socket
from urllib.parse import urlsplit

from glossary_rag.errors import InputError
from glossary_rag.settings import Settings


def listen(settings: Settings) -> socket.socket:
    """Raises InputError when the address is unusable, or would be open to others without a key."""
    host, port = settings.host.strip("[]"), settings.port
    if not is_loopback(host) and not settings.api_key:
        raise InputError(
            f"Serving on {host} would let other machines in. Set GLOSSARY_RAG_API_KEY, or use --host 127.0.0.1."
        )
    if port > 65535:
        raise InputError(f"There is no port {port}. Give --port a number up to 65535.")
    root_path(settings)
    allowed_hosts(settings)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Stop what uses it, or choose another with --port.") from error
        cause = os.strerror(code) if code and code > 0 else "no such host"
        raise InputError(f"Can't listen on {host}:{port}: {cause}. Check --host and --port.") from error
    # Connections inherit this. Without it each streamed piece can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def host_name(address: str) -> str:
    """The bare name in a Host header or a URL, or "" if there is none."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def allowed_hosts(settings: Settings) -> set[str]:
    for entry in settings.allowed_hosts:
        # A wildcard would also admit the pages of a GPU provider's other customers.
        if "*" in entry or not host_name(entry):
            raise InputError(f"Setting 'allowed_hosts' holds {entry!r}. Use whole names, like rag.example.com.")
    return {host_name(entry) for entry in settings.allowed_hosts}


def root_path(settings: Settings) -> str:
    """The prefix under which a proxy shows the server: "" or "/like/this"."""
    path = settings.root_path.strip("/")
    if path and not re.fullmatch(r"[\w.~@-]+(/[\w.~@-]+)*", path, re.ASCII):
        raise InputError(f"Setting 'root_path' is {settings.root_path!r}. Use a path alone, like /rag.")
    return f"/{path}" if path else ""
