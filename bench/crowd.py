"""A player among 10,000 others, and among bad neighbours: python -m bench.crowd"""

import contextlib
import socket
import threading
import time
from collections.abc import Callable, Iterator

from bench.harness import Bench, benchmark, cpu_of, figures_of, memory_of

CROWD = 10_000
SECONDS = 10
LARGEST_VERIFY = b"verify seed=1 moves=" + b",".join([b"1-11", b"11-1"] * 5000) + b"\n"

Neighbour = Callable[[Callable[[], socket.socket], threading.Event], None]


def crowd(bench: Bench) -> None:
    with bench.server() as server:
        bench.load(server.address, 1, 0.1)
        before, most, cpu = memory_of(server), 0, cpu_of(server)
        load = bench.start_load(server.address, CROWD, 60, pace_ms=1000)
        while load.poll() is None:
            most = max(most, memory_of(server))
            time.sleep(0.2)
        figures = figures_of(load)
        cost = 1e6 * (cpu_of(server) - cpu) / (62 * CROWD)
    print(f"{CROWD:,} connections for 60 s: {figures.rate:,.0f} moves a second")
    print(f"  p50 {figures.p50:.2f} ms, {cost:.0f} µs of the server's CPU a move")
    bench.judge("  KB a connection, at the peak", (most - before) / CROWD / 1000, most=15)
    bench.judge("  p99 in ms", figures.p99, most=50)


def flood(requests: bytes, *, reads: bool = True) -> Neighbour:
    def run(connect: Callable[[], socket.socket], stop: threading.Event) -> None:
        sock, rest = connect(), b""
        sock.setblocking(False)
        while not stop.wait(0.002):
            with contextlib.suppress(BlockingIOError):
                rest = rest or requests
                rest = rest[sock.send(rest) :]
            with contextlib.suppress(BlockingIOError):
                if reads:
                    sock.recv(1 << 22)

    return run


def idle_and_trickle(connect: Callable[[], socket.socket], stop: threading.Event) -> None:
    socks = [connect() for _ in range(1000)]
    while not stop.wait(0.1):
        for sock in socks[::2]:
            sock.send(b"x")


NEIGHBOURS: dict[str, list[Neighbour]] = {
    "nobody": [],
    "4 flooders": [
        flood(b"set detail=brief\nnew\n" + b"d\nu\n" * 4000),
        flood(b"new\n" + b"d\nu\n" * 4000),
        flood(b"nonsense\n\xff\n\n" * 4000),
        flood(b"new\ngames\nhint\n" * 1000),
    ],
    "10 clients that never read": [flood(b"help\n" * 10_000, reads=False)] * 10,
    "1,000 idle or trickling": [idle_and_trickle],
    "10 streams of the largest verify": [flood(LARGEST_VERIFY)] * 10,
}
NEIGHBOURS["all of these"] = [one for group in NEIGHBOURS.values() for one in group]


@contextlib.contextmanager
def beside(neighbours: list[Neighbour], port: int) -> Iterator[None]:
    stop, socks = threading.Event(), []

    def connect() -> socket.socket:
        socks.append(sock := socket.create_connection(("127.0.0.1", port)))
        return sock

    threads = [threading.Thread(target=one, args=(connect, stop)) for one in neighbours]
    for thread in threads:
        thread.start()
    try:
        yield
        if not all(thread.is_alive() for thread in threads):
            raise RuntimeError("a neighbour stopped early")
    finally:
        stop.set()
        for thread in threads:
            thread.join()
        for sock in socks:
            sock.close()


if __name__ == "__main__":
    with benchmark() as bench:
        crowd(bench)
        for name, neighbours in NEIGHBOURS.items():
            with bench.server() as server, beside(neighbours, int(server.address.split(":")[1])):
                figures = bench.load(server.address, 10, SECONDS, pace_ms=100)
                print(f"beside {name}: p50 {figures.p50:.2f} ms, {memory_of(server) / 1e6:.0f} MB")
                bench.judge("  p99 in ms", figures.p99, most=100)
