"""An HTTP client for one server. It uses no proxy, and follows no redirect."""

import re
import ssl
from typing import Any

import httpx

ADDRESS = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[\w./~-]*)?")


def web_client(url: str, seconds: float = 120, **options: Any) -> httpx.Client:
    return httpx.Client(
        base_url=url,
        timeout=httpx.Timeout(seconds, connect=5),
        # Loading certificates is slow, and a client never leaves its own address.
        verify=ssl.create_default_context() if url.startswith("https") else False,
        trust_env=False,
        **options,
    )


def cause_of(error: httpx.TransportError) -> str:
    """What is wrong with the server, as the rest of a sentence."""
    untrusted = "has no trusted certificate (SSL_CERT_FILE names a private authority)"
    return untrusted if "CERTIFICATE" in str(error) else "does not answer"
