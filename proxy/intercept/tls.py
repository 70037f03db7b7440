"""TLS with the app. It is pyOpenSSL's, because the standard library loads a key only from a file."""

import asyncio

from OpenSSL import SSL

from proxy.relay.sockets import HIGH_WATER
from proxy.relay.tls import RECORD


class AppTls:
    def __init__(self, connection: SSL.Connection) -> None:
        self.connection = connection
        self.ended = False  # by the app's close_notify, or an error

    @property
    def http2(self) -> bool:
        return self.connection.get_alpn_proto_negotiated() == b"h2"

    async def shake_hands(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
        """Whether the app went through with it."""
        while data := await reader.read(HIGH_WATER):
            self.connection.bio_write(data)
            try:
                self.connection.do_handshake()
                return True
            except SSL.WantReadError:
                pass
            except SSL.Error:
                break
            finally:
                if not writer.is_closing():
                    writer.write(self._outgoing())
        return False

    def seal(self, data: bytes) -> bytes:
        """A record at a time, because a BIO never shrinks and there may be thousands."""
        records = []
        try:
            for start in range(0, len(data), RECORD):
                self.connection.send(data[start : start + RECORD])
                records.append(self._outgoing())
        except SSL.Error:
            self.ended = True
        return b"".join(records)

    def unseal(self, data: bytes) -> bytes:
        """All that could be read before any end or error."""
        records = []
        try:
            if data:
                self.connection.bio_write(data)
            while True:
                records.append(self.connection.recv(RECORD))
        except SSL.WantReadError:
            pass
        except SSL.Error:
            self.ended = True
        return b"".join(records)

    def _outgoing(self) -> bytes:
        """One read is enough: no record or flight of the handshake is this large."""
        try:
            return self.connection.bio_read(HIGH_WATER)
        except SSL.WantReadError:
            return b""
