"""Clients' addresses, and the targets of `who`, `kick` and `ban`."""

import ipaddress

from busyaces import values

IpAddress = ipaddress.IPv4Address | ipaddress.IPv6Address
AddressRange = ipaddress.IPv4Network | ipaddress.IPv6Network

CUSTOMER_BITS = 64  # One customer has all the IPv6 addresses that begin with the same 64 bits.
_MAX_TEXT = 64
_MAPPED_BITS = 96


def parse_ip(host: str) -> IpAddress | None:
    """A socket for both families shows an IPv4 client as IPv6, and this undoes that."""
    try:
        ip = ipaddress.ip_address(host.partition("%")[0])
    except ValueError:
        return None
    return ip.ipv4_mapped or ip if isinstance(ip, ipaddress.IPv6Address) else ip


def parse_target(text: str) -> str:
    """The one spelling of an account's name or of a range. No name has a dot or a colon."""
    if not (addresses := range_of(text)):
        return values.parse_name(text)
    is_one = addresses.version == 4 and addresses.num_addresses == 1
    return str(addresses.network_address if is_one else addresses)


def range_of(target: str) -> AddressRange | None:
    """None for a name. A lone IPv6 address stands for its customer's range."""
    if "." not in target and ":" not in target:
        return None
    host, slash, bits = target.partition("/")
    try:
        if len(target) > _MAX_TEXT or not (ip := parse_ip(host)):
            raise ValueError
        length = int(bits) if slash else min(ip.max_prefixlen, CUSTOMER_BITS)
        if slash and ip.version == 4 and ":" in host:
            length -= _MAPPED_BITS
        return ipaddress.ip_network(f"{ip}/{length}", strict=False)
    except ValueError:
        wanted = "a name, an address or a range such as 203.0.113.0/24"
        raise values.not_a(wanted, target) from None
