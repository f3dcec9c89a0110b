"""Other people's servers, each on loopback with its data in a folder that is deleted afterwards."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
from django.conf import settings

from benchmarks.stack import eventually
from merehaven.stack.binaries import find_binaries


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def program(name):
    if not (found := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {name} on PATH.")
    return found


class Server:
    """None runs as root: PostgreSQL and PgBouncer refuse to."""

    def __init__(self, port=None):
        self.port, self.process, self._user = port or free_port(), None, {}
        self.folder = Path(tempfile.mkdtemp(prefix="merehaven-server-"))
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.own(self.folder)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process:
            self.stop()
        shutil.rmtree(self.folder)

    def own(self, path):
        if self._user:
            os.chown(path, self._user["user"], self._user["group"])
        return path

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.own(self.folder / name)

    def run(self, *command):
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self._user)

    def start(self, *command):
        """With no command, the same as last time."""
        self._command = [*map(str, command)] or self._command
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self._command, cwd=self.folder, stdout=log, stderr=log, **self._user)

        def is_listening():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return True

        eventually(is_listening)
        return self

    def stop(self):
        self.process.send_signal(signal.SIGQUIT if "postgres" in self._command[0] else signal.SIGTERM)
        self.process.wait(30)


@contextmanager
def postgresql(superuser="boss"):
    """Its `url` is that of an empty database, as an owner who is not a superuser. `clerk` owns nothing."""
    with Server() as server:
        programs = find_binaries(settings.MEREHAVEN_HOME.path, major=None)
        server.run(
            programs / "initdb", "--no-sync", "-D", "data", "-U", superuser, "-E", "UTF8", "--locale=C", "-A", "trust"
        )
        rules = f"host all {superuser} 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        server.write("data/pg_hba.conf", rules)
        server.start(programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", server.port, "-k", "", "-N", 200)

        def connect():
            with suppress(psycopg.OperationalError):
                return psycopg.connect(f"postgresql://{superuser}@127.0.0.1:{server.port}/postgres", autocommit=True)

        def new_database(name):
            boss.execute(f"CREATE DATABASE {name} OWNER bank")
            return f"postgresql://bank:a-password-for-the-bank@127.0.0.1:{server.port}/{name}"

        with eventually(connect) as boss:
            for role in ("bank", "clerk"):
                boss.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'a-password-for-the-bank'")
            server.url, server.new_database = new_database("reviews"), new_database
            yield server


@contextmanager
def redis():
    command = program("redis-server")
    with Server() as server:
        server.url = f"redis://127.0.0.1:{server.port}/0"
        yield server.start(command, "--bind", "127.0.0.1", "--port", server.port, "--save", "")


@contextmanager
def pgbouncer(database, mode):
    command = program("pgbouncer")
    with Server() as server:
        server.write("users", '"bank" "a-password-for-the-bank"\n')
        ini = (
            f"[databases]\n* = host=127.0.0.1 port={database.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {server.port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n"
            f"pool_mode = {mode}\ndefault_pool_size = 150\nmax_client_conn = 300\n"
        )
        server.url = database.url.replace(f":{database.port}/", f":{server.port}/")
        yield server.start(command, server.write("pgbouncer.ini", ini))


@contextmanager
def tls_proxy(port, upstream):
    """nginx as docs/how-to/operator/deploying.md sets it up, with a certificate of its own making."""
    command = program("nginx")
    with Server(port) as server:
        names = ("-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost")
        server.run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert", *names)
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        config = f"""daemon off; pid pid; events {{}} http {{ access_log off; {scratch} server {{
            listen 127.0.0.1:{port} ssl; ssl_certificate cert; ssl_certificate_key key; client_max_body_size 121m;
            location / {{
                proxy_pass {upstream};
                proxy_set_header Host $http_host;
                proxy_set_header X-Forwarded-Proto $scheme;
                proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
            }} }} }}"""
        yield server.start(command, "-p", server.folder, "-e", "stderr", "-c", server.write("nginx.conf", config))
