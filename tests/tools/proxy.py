"""A link to a server on loopback, to slow down or to listen in on."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def proxy(port: int, round_trip: float = 0, on_sent: Callable[[bytes], object] = len) -> Iterator[int]:
    """A port that leads to `port`, with half the delay each way. on_sent sees what has just gone to the server."""
    loop = asyncio.new_event_loop()

    def deliver(writer: asyncio.StreamWriter, data: bytes, observe: Callable[[bytes], object]) -> None:
        writer.write(data)
        observe(data)

    async def pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter,
                   observe: Callable[[bytes], object]) -> None:
        with suppress(ConnectionError):
            while data := await reader.read(1 << 20):
                loop.call_later(round_trip / 2, deliver, writer, data, observe)
        loop.call_later(round_trip, writer.close)

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pump(reader, far_writer, on_sent), pump(far_reader, writer, len))

    listener = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0, limit=1 << 22))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield listener.sockets[0].getsockname()[1]
    finally:
        loop.call_soon_threadsafe(loop.call_later, 0.1, loop.stop)
        thread.join()
