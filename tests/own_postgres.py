"""A Postgres server that may be crashed, because nothing else uses it."""

import signal
import socket
import subprocess
from pathlib import Path
from uuid import uuid4

import psycopg
from support import wait_until

SCRIPT = Path(__file__).parents[1] / ".ci" / "postgres"


class OwnPostgres:
    def __init__(self, folder):
        Path(folder).chmod(0o755)  # it will not run as root
        self._folder = Path(folder) / "postgres"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._server = f"postgresql://postgres@127.0.0.1:{self._port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.crash()

    def start(self):
        command, quiet = [SCRIPT, str(self._port), self._folder], subprocess.DEVNULL
        self._process = subprocess.Popen(command, stdout=quiet, stderr=quiet)
        wait_until(self._answers)

    def crash(self):
        """With no checkpoint, and no goodbye to its clients."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self):
        name = f"test_{uuid4().hex}"
        with psycopg.connect(f"{self._server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self._server}/{name}"

    def _answers(self):
        assert self._process.poll() is None, f"Postgres did not start. Try {SCRIPT} by hand."
        try:
            psycopg.connect(f"{self._server}/postgres").close()
        except psycopg.OperationalError:
            return False
        return True
