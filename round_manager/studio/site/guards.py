"""Label Studio's safe settings: no open sign-up, local files, calls home or private addresses."""

import ipaddress
from urllib.parse import urlsplit

RESERVED = """
    0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
    192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24
    224.0.0.0/3
"""
RESERVED_V6 = "::/3 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10 ff00::/8"


def banned_subnets(backend: str) -> list[str]:
    """Every reserved range, less the backend's one address."""
    spared, banned = ipaddress.IPv4Network(backend), RESERVED_V6.split()
    for network in map(ipaddress.IPv4Network, RESERVED.split()):
        banned += map(
            str, network.address_exclude(spared) if spared.subnet_of(network) else [network]
        )
    return banned


def guarded_settings(public_url: str, name: str, backend: str) -> dict[str, str]:
    """The settings by name. `name` is the host by which the backend reaches Label Studio."""
    public = urlsplit(public_url)
    return {
        "DEBUG": "false",
        "ALLOWED_HOSTS": f"127.0.0.1,localhost,{name},{public.hostname}",
        "CSRF_TRUSTED_ORIGINS": f"{public.scheme}://{public.netloc}",
        "SESSION_COOKIE_SECURE": str(int(public.scheme == "https")),
        "CORS_ALLOW_ALL_ORIGINS": "false",
        "DISABLE_SIGNUP_WITHOUT_LINK": "true",
        "ENABLE_LOCAL_FILES_STORAGE": "false",
        "LOCAL_FILES_SERVING_ENABLED": "false",
        "COLLECT_ANALYTICS": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        "LATEST_VERSION_CHECK": "false",
        "FEATURE_FLAGS_OFFLINE": "true",
        "SSRF_PROTECTION_ENABLED": "true",
        "ML_BLOCK_LOCAL_IP": "true",
        "USE_DEFAULT_BANNED_SUBNETS": "false",
        "USER_ADDITIONAL_BANNED_SUBNETS": ",".join(banned_subnets(backend)),
    }
