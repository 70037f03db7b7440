"""A conversation on a real socket."""

import asyncio
import select
import time
from typing import TYPE_CHECKING

from proxy.relay.conversation import Conversation
from proxy.relay.ports import Director
from proxy.relay.sockets import HUNG_UP, abort, reset_on_close, watch
from proxy.relay.turn import FULL_READ, Cipher, SocketWire
from proxy.tap import Observer

if TYPE_CHECKING:
    from proxy.relay.server import Relay

HANGUP_SECONDS = 0.05  # how often a client that is not being read is checked for having left


class ClientProtocol(SocketWire):
    """One timer serves every deadline. It looks again at least once per shortest timeout, so calls never touch it."""

    def __init__(self, relay: "Relay", router: Director, observer: Observer, tls: Cipher | None = None) -> None:
        super().__init__(relay.turn)
        self.conversation = Conversation(self, router, observer, time.monotonic)
        self._tls = tls
        self._relay = relay
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._hangup_timer: asyncio.TimerHandle | None = None
        self._shortest = relay.shortest_timeout

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._socket = transport.get_extra_info("socket")
        self.check_time()
        self._relay.joined(self)

    def data_received(self, data: bytes) -> None:
        if self._unread or self.conversation.call is None:
            self.receive_soon(data, self._turn.clients)
        else:
            self.receive(data if self._tls is None else self._tls.unseal(data))
        if len(data) >= FULL_READ:
            self.give_way()

    def receive(self, data: bytes) -> None:
        self.conversation.client_data(data)
        if self._tls is not None and self._tls.ended:
            self._hung_up()

    def pause_writing(self) -> None:
        self.conversation.client_blocked(True)

    def resume_writing(self) -> None:
        self.conversation.client_blocked(False)

    def eof_received(self) -> None:
        self._turn.finish()
        self._hung_up()

    def _hung_up(self) -> None:
        """A half-close cannot be told from a full one, so it is leaving too. An answer that is whole still goes out."""
        if self.conversation.call is None:
            self.close()
        else:
            self._transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        for timer in (self._timer, self._hangup_timer):
            if timer is not None:
                timer.cancel()
        self._relay.left(self)
        self.conversation.client_left()

    def check_time(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._shortest = min(self._shortest, self._relay.shortest_timeout)  # an open call keeps its old route's
        self._timer = self._loop.call_later(min(self.conversation.check_time(), self._shortest), self.check_time)

    def drain(self) -> None:
        if self._unread or watch(self._socket.fileno(), select.POLLIN).poll(0):
            self.conversation.draining = True  # it only looks idle: a request has arrived and is not yet read
        else:
            self.conversation.drain()

    # What the conversation asks for.

    def pause(self) -> None:
        super().pause()
        if self._hangup_timer is None:
            self._hangup_timer = self._loop.call_later(HANGUP_SECONDS, self._check_hangup)

    def _check_hangup(self) -> None:
        """A transport that is not reading sees neither FIN nor RST."""
        self._hangup_timer = None
        if not self._paused or self._transport.is_closing():
            return
        call = self.conversation.call
        # What a tunnel's client sent before it closed is still owed to the upstream.
        if call is not None and not call.tunnelled and watch(self._socket.fileno(), HUNG_UP).poll(0):
            self._transport.abort()
        else:
            self.pause()

    def linger(self) -> None:
        self.flush()
        if not self._transport.is_closing():
            self._transport.write_eof()

    def reset(self) -> None:
        reset_on_close(self._socket)
        self.close()

    def abort(self) -> None:
        self.flush()
        abort(self._transport)
