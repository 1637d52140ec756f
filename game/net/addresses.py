"""Where a host listens, for each choice of who may reach it."""

import socket

from game.core.errors import Refusal

LOOPBACK = "127.0.0.1"
EVERY_ADDRESS = "0.0.0.0"


def local_network_address() -> str:
    """This computer's address on the network that it would use to reach others."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect(("192.0.2.1", 9))  # a reserved address; choosing the route sends nothing
            return str(probe.getsockname()[0])
    except OSError:
        raise Refusal("This computer is not on a network.") from None


def address_to_announce(bind: str, public: str = "") -> str:
    """What invitations name: `public` if it is given, or else an address at which `bind` is reached."""
    return public or (local_network_address() if bind.strip("[]") in (EVERY_ADDRESS, "::") else bind)
