"""What a bystander on the cable of one test host sees."""

import subprocess
import sys
from contextlib import contextmanager

_LISTEN = """
import socket, sys
every_protocol = socket.htons(3)
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, every_protocol) as cable, open(sys.argv[1], "wb", 0) as seen:
    cable.bind(("eth0", 0))
    print(flush=True)
    while True:
        seen.write(cable.recv(1 << 17))
"""


@contextmanager
def recording(host, path):
    """Writes each packet to and from the host to `path`."""
    command = ["nsenter", "--target", host.path("/").parts[2], "--net", sys.executable, "-c", _LISTEN, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as listener:
        assert listener.stdout.readline()
        try:
            yield
        finally:
            listener.kill()
