"""A relay on loopback that makes a server slow, and then takes it away."""

import contextlib
import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from typing import Any


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    is_up, requests = True, 0

    def __init__(self, port: int, lag: float) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.lag, self.url = port, lag, f"http://127.0.0.1:{self.server_address[1]}"

    def finish_request(self, client: Any, address: Any) -> None:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as server:
            threading.Thread(target=self._answer, args=(server, client), daemon=True).start()
            while (data := client.recv(1 << 20)) and self.is_up:
                if data.startswith((b"GET ", b"POST ", b"PUT ", b"PATCH ")):
                    self.requests += 1
                    time.sleep(self.lag)
                server.sendall(data)

    def _answer(self, server: socket.socket, client: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := server.recv(1 << 20):
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def relayed(url: str, lag: float) -> Iterator[Relay]:
    with Relay(int(url.rpartition(":")[2]), lag) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
