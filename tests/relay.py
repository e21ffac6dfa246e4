"""A relay on loopback that stands for a network: it delays, notes requests, and can drop a link."""

import asyncio
import contextlib
import threading


class Relay:
    """`address` leads to the server. If `cuts(request)`, the link drops in place of its reply."""

    def __init__(self, server_address, round_trip=0.0, cuts=lambda request: False):
        self.requests = []
        self._server = server_address.rsplit(":", 1)
        self._delay = round_trip / 2
        self._cuts = cuts
        self._ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))

    def __enter__(self):
        self._thread.start()
        self._ready.wait()
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        listener = await asyncio.start_server(self._link, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        self._ready.set()
        await self._stop.wait()
        listener.close()

    async def _link(self, from_client, to_client):
        is_cut = False

        async def pass_requests():
            nonlocal is_cut
            with contextlib.closing(to_server):
                async for line in from_client:
                    self.requests.append(request := line.decode().strip())
                    is_cut = self._cuts(request)
                    self._loop.call_later(self._delay, to_server.write, line)
                await asyncio.sleep(self._delay + 0.01)

        with contextlib.closing(to_client), contextlib.suppress(OSError, asyncio.CancelledError):
            from_server, to_server = await asyncio.open_connection(*self._server)
            requests = asyncio.create_task(pass_requests())
            while (data := await from_server.read(1 << 16)) and not is_cut:
                self._loop.call_later(self._delay, to_client.write, data)
            requests.cancel()
            await requests
