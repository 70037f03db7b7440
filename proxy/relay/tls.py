"""TLS toward upstreams.

uvloop's own TLS transport reports a closed connection only after its socket is gone. By then an answer that came just
before our write failed is lost. So lines keep a plain transport and pass its bytes through the standard library's
SSLObject.
"""

import ssl

RECORD = 16 * 1024


class Tls:
    """One TLS connection, with no I/O. Through an https:// egress proxy it is carried in an `outer` one."""

    def __init__(self, context: ssl.SSLContext, host: str, outer: "Tls | None") -> None:
        self.incoming = ssl.MemoryBIO()
        self.outgoing = ssl.MemoryBIO()
        self.heard = False  # anything from inside it
        self.ended = False  # by the peer's close_notify or an error, in it or in the outer one
        self.error: ssl.SSLError | None = None
        self._outer = outer
        self._ssl = context.wrap_bio(self.incoming, self.outgoing, server_hostname=host.rstrip("."))

    def shake_hands(self) -> bool:
        """Whether the handshake is done; if not, it needs more bytes."""
        try:
            self._ssl.do_handshake()
        except ssl.SSLWantReadError:
            return False
        return True

    def seal(self, data: bytes) -> bytes:
        if len(data) > RECORD:  # a record at a time, because a BIO never shrinks and there may be thousands
            return b"".join([self.seal(data[start : start + RECORD]) for start in range(0, len(data), RECORD)])
        if not data:
            return data
        try:
            self._ssl.write(data)
        except ssl.SSLError as error:
            self.ended, self.error = True, error
        data = self.outgoing.read()
        return data if self._outer is None else self._outer.seal(data)

    def unseal(self, data: bytes) -> bytes:
        """All that could be read before any end or error."""
        incoming, records = self.incoming, []
        if (outer := self._outer) is not None:
            data = outer.unseal(data)
            self.ended, self.error = self.ended or outer.ended, self.error or outer.error
        incoming.write(data)
        try:
            while incoming.pending:
                if not (record := self._ssl.read(RECORD)):
                    self.ended = True
                    break
                records.append(record)
                self.heard = True
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLError as error:
            self.ended, self.error = True, error
        return b"".join(records)


def describe(error: ssl.SSLError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"certificate not trusted: {error.verify_message}"
    return (error.reason or "protocol error").lower().replace("_", " ")
