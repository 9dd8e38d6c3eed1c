#!/usr/bin/env python3
"""An Ethernet switch between TAP devices, which delays every frame. network.sh runs it.

It stands in for netem, which not every kernel has. It makes the devices that its arguments name,
prints a line once they exist, and ends when its standard input is closed.
"""

import contextlib
import fcntl
import os
import select
import struct
import sys
import time
from collections import deque

TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x0002, 0x1000


def open_tap(name: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TAP | IFF_NO_PI))
    return device


def main() -> None:
    delay = float(sys.argv[1]) / 1000
    ports = [open_tap(name) for name in sys.argv[2:]]
    print("ready", flush=True)
    port_of: dict[bytes, int] = {}
    waiting: deque[tuple[float, int, bytes]] = deque()
    while True:
        patience = max(0, waiting[0][0] - time.monotonic()) if waiting else None
        readable = select.select([0, *ports], [], [], patience)[0]
        if 0 in readable:
            return
        for port in readable:
            frame = os.read(port, 1 << 16)
            port_of[frame[6:12]] = port
            waiting.append((time.monotonic() + delay, port, frame))
        while waiting and waiting[0][0] <= time.monotonic():
            _, source, frame = waiting.popleft()
            for port in [port_of[frame[:6]]] if frame[:6] in port_of else set(ports) - {source}:
                with contextlib.suppress(OSError):  # The device is down.
                    os.write(port, frame)


if __name__ == "__main__":
    main()
