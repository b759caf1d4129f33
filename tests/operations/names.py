"""A DNS server on loopback that answers every name with a list of addresses, as for a headless service."""

import asyncio
import contextlib
import socket
import struct

_A = b"\0\1"


class Names(asyncio.DatagramProtocol):
    def __init__(self, hosts):
        self.hosts = hosts

    @classmethod
    @contextlib.asynccontextmanager
    async def serving(cls, *hosts):
        loop = asyncio.get_running_loop()
        transport, names = await loop.create_datagram_endpoint(lambda: cls(list(hosts)), local_addr=("127.0.0.1", 0))
        with contextlib.closing(transport):
            yield names

    def target(self, port):
        # The last dot keeps the machine's search domains out.
        return f"dns://127.0.0.1:{self._transport.get_extra_info('sockname')[1]}/replicas.test.:{port}"

    def connection_made(self, transport):
        self._transport = transport

    def datagram_received(self, query, client):
        question = query[12 : query.index(0, 12) + 5]
        hosts = self.hosts if question[-4:-2] == _A else []
        # Each record points back at the question's name, and may be kept for no time.
        records = [struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(host) for host in hosts]
        header = query[:2] + struct.pack("!HHHHH", 0x8580, 1, len(records), 0, 0)
        self._transport.sendto(b"".join([header, question, *records]), client)
