"""The Compose file, and its commands run as plain processes on loopback."""

import json
import os
import re
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml

from running import background, eventually, free_port, program
from servers import postgresql

FILE = Path(__file__).parents[1] / "docker-compose.yml"
SECRETS = ("PASSWORD", "API_TOKEN", "POSTGRES_PASSWORD", "REDIS_PASSWORD")


def test_one_port_is_published_on_loopback_and_no_secret_has_a_default():
    services = yaml.safe_load(FILE.read_text())["services"]
    published = {name: each["ports"] for name, each in services.items() if "ports" in each}
    assert published == {"label-studio": ["${LISTEN:-127.0.0.1}:8080:8080"]}
    assert [name for name, each in services.items() if "build" in each] == ["label-studio"]
    for each in services.values():
        assert "healthcheck" in each and ("user" in each or each["image"] == "wound-rounds:local")
    for service in services.values():
        for name, value in service["environment"].items():
            assert not re.search("PASSWORD|TOKEN|KEY|AUTH|REDIS_URL", name) or ":?" in value


@pytest.mark.slow
def test_the_services_run_a_round_on_postgresql_and_redis(samples, tmp_path):
    config = [
        program("WOUND_ROUNDS_COMPOSE", "docker-compose"),
        "-f",
        FILE,
        "--env-file",
        os.devnull,
    ]
    config += ["--profile", "gpu", "config", "--format", "json"]
    assert subprocess.run(config, capture_output=True, env={}).returncode
    given = {"EMAIL": "owner@example.org"} | {name: secrets.token_hex(20) for name in SECRETS}
    text = subprocess.check_output(config, text=True, env=given).replace("$$", "$")
    ports = {port: str(free_port()) for port in ("8080", "9090", "6379", "5432")}
    text = re.sub(r"\b(8080|9090|6379|5432)\b", lambda found: ports[found[0]], text)
    for inside, here in {
        "//label-studio:": "//127.0.0.1:",
        "@redis:": "@127.0.0.1:",
        "redis-server ": "redis-server --bind 127.0.0.1 ",
        '"POSTGRE_HOST": "postgres"': '"POSTGRE_HOST": "127.0.0.1"',
        "0.0.0.0": "127.0.0.1",
        "172.29.87.10": "127.0.0.2",
        '"/data/cache"': json.dumps(os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))),
        '"/data': f'"{tmp_path}',
    }.items():
        text = text.replace(inside, here)
    services = json.loads(text)["services"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def inside(name):
        return {
            **os.environ,
            "PATH": path,
            **services[name]["environment"],
        }

    def start(name):
        stack.enter_context(background(services[name]["command"], log, env=inside(name), cwd="/"))
        check = services[name]["healthcheck"]["test"][1:]
        eventually(
            lambda: not subprocess.run(check, env=inside(name), capture_output=True).returncode, 600
        )

    def manager(*arguments):
        return subprocess.check_output(
            ["round-manager", *arguments], env=inside("worker"), text=True
        )

    with postgresql(tmp_path, ports["5432"], given["POSTGRES_PASSWORD"]), ExitStack() as stack:
        log = tmp_path / "log"
        for name in ("redis", "label-studio", "backend", "worker"):
            start(name)
        eventually(lambda: "Working for" in log.read_text())
        manager("add", samples / "photos")
        headers = {"Authorization": f"Token {given['API_TOKEN']}"}
        api = httpx.Client(
            base_url=f"http://localhost:{ports['8080']}", headers=headers, timeout=60
        )
        task = api.get("/api/tasks/?project=1&fields=all").json()["tasks"][0]
        assert api.get(task["data"]["image"]).headers["Content-Type"] == "image/jpeg"
        verdict = {"result": task["predictions"][0]["result"], "lead_time": 3}
        api.post(f"/api/tasks/{task['id']}/annotations/", json=verdict).raise_for_status()
        (backend,) = eventually(lambda: api.get("/api/ml/?project=1").json())
        api.post(f"/api/ml/{backend['id']}/train", json={}).raise_for_status()
        eventually(lambda: "Round 1 is open" in log.read_text(), 600)
        status = json.loads(manager("status", "--json"))
        assert (status["round"], status["finished"], status["waiting"]) == (1, 1, 7)
        assert "Training on 1 photos" in log.read_text()
        assert not any(given[name] in log.read_text() for name in SECRETS)
