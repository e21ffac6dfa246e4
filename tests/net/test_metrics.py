import asyncio
import tomllib

from prometheus_client.parser import text_string_to_metric_families

from tests.wire import ROOT, health, http_get, metric, until


async def test_metrics_count_what_happened(server, wire):
    await wire.play(["new 1", "d", "w-11", "resign", "new 2", "d"])
    await wire.ask("3-3")
    _, text = await http_get(server.metrics_address, "/metrics")
    samples = {
        (sample.name.removeprefix("busyaces_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert all(line.startswith(("#", "busyaces_")) for line in text.splitlines())
    assert {
        ("connections",): 1,
        ("live_games",): 1,
        ("moves_total",): 3,
        ("games_started_total",): 2,
        ("games_finished_total", "resigned"): 1,
        ("errors_total", "illegal-move"): 1,
        ("reply_seconds_count",): 7,
        ("commit_batch_size_sum",): 3,
        ("store_up",): 1,
    }.items() <= samples.items()
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert samples["build_info", version] == 1
    assert ("commit_seconds_bucket", "0.0001") in samples
    wire.close()
    await until(lambda: not server.arena.live_games)
    assert await metric(server, "busyaces_connections") == 0


async def test_idlers_and_junk_on_the_metrics_port_lock_nobody_out(server):
    host, port = server.metrics_address.split(":")
    writers = [(await asyncio.open_connection(host, port))[1] for _ in range(40)]
    writers[-1].write(b"\xff" * 100_000)
    assert await health(server) == 200
    assert (await http_get(server.metrics_address, "/other"))[0] == 404
    for writer in writers:
        writer.close()
