"""The deployment files, under the real programs. No test builds or runs the image itself."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

from busyaces_client import Client
from tests.deploy.balancer import CONFIG, balancer, process
from tests.postgres import free_port, program
from tests.wire import ROOT, http_get, metric, until, winning_moves

DEPLOY = ROOT / "deploy"


def compose(file, **env):
    if not shutil.which("docker-compose"):
        pytest.skip("needs docker-compose")
    command = ["docker-compose", "--env-file", os.devnull, "-f", file, "config", "--format", "json"]
    return subprocess.run(command, env=env | {"PATH": os.environ["PATH"]}, capture_output=True)


@pytest.mark.parametrize("file", ["docker-compose.yml", "deploy/cluster.yml"])
def test_compose_binds_to_loopback_and_mounts_files_that_exist(file):
    services = json.loads(compose(ROOT / file, POSTGRES_PASSWORD="x").stdout)["services"].values()
    assert {port["host_ip"] for s in services for port in s.get("ports", [])} == {"127.0.0.1"}
    mounts = [v["source"] for s in services for v in s.get("volumes", []) if v["type"] == "bind"]
    assert len(mounts) >= 5
    assert all(Path(source).exists() for source in mounts)
    assert any(source.endswith("cluster.yml") for source in mounts) == ("cluster" in file)
    assert any("FOLLOW_DNS" in s.get("environment", {}) for s in services) == ("cluster" in file)
    assert not any(s.get("environment", {}).get("BUSYACES_ADMIN_TOKEN") for s in services)
    nodes = [s for s in services if "build" in s]
    assert {node["environment"]["BUSYACES_METRICS_HOST"] for node in nodes} == {"0.0.0.0"}
    assert 7105 not in {port["target"] for s in services for port in s.get("ports", [])}


def test_the_cluster_has_no_default_password():
    assert b"choose a password" in compose(DEPLOY / "cluster.yml").stderr


def test_the_github_workflow_is_valid():
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint")
    subprocess.run(["actionlint", ROOT / ".github/workflows/ci.yml"], check=True)


def test_every_alert_fires_when_it_should():
    test = Path(__file__).with_name("alerts.test.yml")
    subprocess.run([program("promtool"), "test", "rules", test], check=True)


def test_the_images_health_check(spawn):
    line = re.search(r"^HEALTHCHECK .* CMD (.*)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    command = [sys.executable, *json.loads(line[1])[1:]]
    server = spawn()
    env = {"BUSYACES_METRICS_PORT": server.metrics_address.split(":")[1]}
    assert subprocess.run(command, env=env).returncode == 0
    server.kill()
    assert subprocess.run(command, env=env, capture_output=True).returncode == 1


async def test_every_dashboard_and_alert_query_gets_data(server, wire, tmp_path):
    for name in ("prometheus.yml", "alerts.yml"):
        shutil.copy(DEPLOY / "prometheus" / name, tmp_path)
    (tmp_path / "targets.yml").write_text(f'- targets: ["{server.metrics_address}"]')
    panels = json.loads((DEPLOY / "grafana/dashboards/busyaces.json").read_text())["panels"]
    queries = {target["expr"] for panel in panels for target in panel["targets"]}
    queries |= set(re.findall(r"expr: (.*) [=>]+ \S+", (tmp_path / "alerts.yml").read_text()))
    assert len(queries) > 20
    address = f"127.0.0.1:{free_port()}"

    async def all_have_data():
        await wire.play(["new 1", "d"])
        with contextlib.suppress(OSError, json.JSONDecodeError):
            for query in sorted(queries):
                found = json.loads(
                    (await http_get(address, f"/api/v1/query?query={quote(query)}"))[1]
                )
                if not any(one["value"][1] != "NaN" for one in found["data"]["result"]):
                    return False
                queries.remove(query)
        return not queries

    flags = ("--config.file=prometheus.yml", "--storage.tsdb.path=data")
    with process(program("prometheus"), *flags, f"--web.listen-address={address}", cwd=tmp_path):
        await until(all_have_data, 90)


async def test_a_game_goes_on_behind_haproxy_as_its_nodes_die(spawn, postgres_url):
    nodes = [spawn("--proxy-protocol", store=postgres_url) for _ in range(3)]
    async with balancer(nodes) as front, Client(front.address) as client:
        await client.new(1)
        for n, move in enumerate(winning_moves()):
            if n in (10, 20):
                (holder,) = [node for node in nodes if await metric(node, "busyaces_live_games")]
                holder.kill()
                nodes.remove(holder)
            position = await client.play(move)
        assert position.status == "won"
        assert (await client.journal()).moves == winning_moves()


class NameServer(asyncio.DatagramProtocol):
    """It gives `address` for every name, or with None says that there is no such name."""

    def __init__(self, address):
        self.address = address

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, query, asker):
        question = query[12 : query.index(0, 12) + 5]
        answer = b""
        if self.address and question.endswith(b"\0\1\0\1"):
            answer = b"\xc0\x0c\0\1\0\1\0\0\0\1\0\4" + socket.inet_aton(self.address)
        flags = b"\x81\x80" if self.address else b"\x81\x83"
        counts = bytes([0, 1, 0, bool(answer), 0, 0, 0, 0])
        self.transport.sendto(query[:2] + flags + counts + question + answer, asker)


@contextlib.asynccontextmanager
async def balancer_by_name(node, folder, in_dns, **settings):
    """The node is called localhost. HAProxy asks our DNS, and its waits of 30 s are 0.1 s."""
    dns, _ = await asyncio.get_running_loop().create_datagram_endpoint(
        lambda: NameServer(in_dns), ("127.0.0.1", 0)
    )
    lines = [f"nameserver ours 127.0.0.1:{dns.get_extra_info('sockname')[1]}"]
    lines += [f"{wait} 100ms" for wait in ("hold nx", "timeout resolve", "timeout retry")]
    config = folder / "haproxy.cfg"
    config.write_text(CONFIG.read_text().replace("parse-resolv-conf", "\n".join(lines)))
    settings |= {f"NODE{i}": f"localhost:{node.address.split(':')[1]}" for i in (1, 2, 3)}
    with contextlib.closing(dns):
        async with balancer([node] * 3, config, **settings) as front:
            yield front


async def test_haproxy_keeps_a_node_whose_name_is_only_in_etc_hosts(spawn, dial, tmp_path):
    async with balancer_by_name(spawn("--proxy-protocol"), tmp_path, in_dns=None) as front:
        for _ in range(15):
            await asyncio.sleep(0.1)  # What is tested is that time changes nothing.
            await (await dial(front)).ok("ping")


@pytest.mark.skipif(sys.platform != "linux", reason="needs 127.0.0.2")
async def test_haproxy_follows_a_node_to_its_new_address_if_asked(spawn, dial, tmp_path):
    node = spawn("--proxy-protocol", "--host", "127.0.0.2", "--metrics-host", "127.0.0.2")
    async with balancer_by_name(node, tmp_path, in_dns="127.0.0.2", FOLLOW_DNS="1") as front:
        await (await dial(front)).ok("ping")
