"""Real servers that a clinic may have, each on loopback for the length of a block."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import boto3

from running import answers, background, eventually, free_port, program

PASSWORD = "hush-hush"


def listens(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


@contextmanager
def redis_server(folder, port, host="127.0.0.1"):
    """Yields its address."""
    command = [program("WOUND_ROUNDS_REDIS", "redis-server"), "--bind", host, "--save", ""]
    with background([*command, "--port", port, "--requirepass", PASSWORD], folder / "redis.log"):
        eventually(lambda: listens(port, host))
        yield f"redis://:{PASSWORD}@{host}:{port}/0"


def initdb():
    debians = map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(program("WOUND_ROUNDS_INITDB", *debians, "initdb")).resolve()


@contextmanager
def postgresql(folder, port, password=PASSWORD):
    """Yields the variables with which Label Studio uses it."""
    user = "postgres" if os.geteuid() == 0 else None
    with TemporaryDirectory() as cluster:
        shutil.chown(cluster, user or os.geteuid())
        Path(cluster, "password").write_text(password)
        create = [initdb(), "-U", "postgres", "-A", "scram-sha-256", "--pwfile", "password", "data"]
        subprocess.run(create, user=user, cwd=cluster, check=True, capture_output=True)
        command = [initdb().with_name("postgres"), "-D", "data", "-k", cluster, "-p", port]
        ready = [initdb().with_name("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
        with background(command, folder / "postgresql.log", user=user, cwd=cluster):
            eventually(lambda: not subprocess.run(ready).returncode)
            yield {
                "DJANGO_DB": "postgresql",
                "POSTGRE_HOST": "127.0.0.1",
                "POSTGRE_PORT": str(port),
                "POSTGRE_PASSWORD": password,
            }


@contextmanager
def nginx(folder, review=None, backend=None, stock=None):
    """The manual's site in front of these ports. Yields its address and its private authority."""
    new = [
        program("WOUND_ROUNDS_OPENSSL", "openssl"),
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-noenc",
    ]
    for name, more in {
        "authority": "-addext keyUsage=critical,keyCertSign",
        "wounds": "-CA authority.crt -CAkey authority.key -addext subjectAltName=IP:127.0.0.1 "
        "-addext basicConstraints=CA:FALSE",
    }.items():
        files = f"-subj /CN={name} -keyout {name}.key -out {name}.crt {more}"
        subprocess.run([*new, *files.split()], cwd=folder, check=True, capture_output=True)
    manual = (Path(__file__).parents[1] / "docs/network.md").read_text("utf-8")
    site, port = re.search(r"```nginx(.+?)```", manual, re.DOTALL)[1], free_port()
    given = {"8080": review, "9090": backend, "8081": stock}
    site = re.sub(r"(?<=:)(8080|9090|8081)", lambda old: str(given[old[0]] or free_port()), site)
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/ssl", str(folder))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    places = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} "
        f"http {{ access_log off; {places} {site} }}"
    )
    command = [program("WOUND_ROUNDS_NGINX", "nginx", "/usr/sbin/nginx"), "-e", "stderr"]
    with background([*command, "-p", folder, "-c", "nginx.conf"], folder / "nginx.log"):
        eventually(lambda: listens(port))
        yield f"https://127.0.0.1:{port}", str(folder / "authority.crt")


@contextmanager
def s3_server(folder):
    """Yields a client."""
    address, login = f"127.0.0.1:{free_port()}", "clinic"
    env = {"MINIO_ROOT_USER": login, "MINIO_ROOT_PASSWORD": PASSWORD, "HOME": str(folder)}
    env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = [program("WOUND_ROUNDS_MINIO", "minio"), "server", "--address", address]
    with background([*command, folder / "s3"], folder / "s3.log", env=env):
        eventually(lambda: answers(f"http://{address}/minio/health/cluster"))
        keys = {"aws_access_key_id": login, "aws_secret_access_key": PASSWORD}
        yield boto3.client("s3", "us-east-1", endpoint_url=f"http://{address}", **keys)
