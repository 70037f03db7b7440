import asyncio
import socket

import pytest
import uvloop

from proxy.relay.turn import SocketWire, Turn


class Echo(SocketWire):
    def data_received(self, data):
        self.receive_soon(data, self._turn.clients)

    def receive(self, data):
        assert data != b"poison"
        self.write_soon(data)


async def wired(turn):
    ours, theirs = socket.socketpair()
    transport, wire = await asyncio.get_running_loop().create_connection(lambda: Echo(turn), sock=ours)
    return transport, wire, theirs


@pytest.mark.parametrize("paused", [False, True])
def test_giving_way_lasts_one_turn_and_ends_no_pause(paused):
    async def scenario():
        transport, wire, theirs = await wired(Turn())
        with theirs:
            wire.give_way()
            assert not transport.is_reading()
            if paused:
                wire.pause()
            await asyncio.sleep(0)
            assert transport.is_reading() is not paused
            transport.close()

    uvloop.run(scenario())


def test_bytes_that_wait_keep_their_order_and_a_fault_costs_one_connection():
    async def scenario():
        faults, turn = [], Turn()
        asyncio.get_running_loop().set_exception_handler(lambda _, context: faults.append(context["exception"]))
        (_, bad, bad_peer), (transport, good, good_peer) = await wired(turn), await wired(turn)
        with bad_peer, good_peer:
            bad.data_received(b"poison")
            good.write_soon(b"a")
            good.write(b"b")
            good.data_received(b"c")
            good.data_received(b"d")
            for _ in range(3):
                await asyncio.sleep(0)
            assert (good_peer.recv(9), bad_peer.recv(9), len(faults)) == (b"abcd", b"", 1)
            transport.close()

    uvloop.run(scenario())
