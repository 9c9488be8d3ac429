"""The loopback services that the benchmarks call. Each block gives a URL."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from benchmarks import slotted

_JUDGED = '{"answer": {"label": "grant"}, "text": "$request_id", "usage": {"output_tokens": 3}}'
_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 2048; }}
http {{
    access_log off; keepalive_requests 10000000; client_body_buffer_size 2m; client_max_body_size 0;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    default_type application/json;
    server {{ listen 127.0.0.1:{port}; location / {{ return 404; }} {locations} }}
}}
"""


@contextmanager
def instant(folder: Path, others: Mapping[str, str] | None = None) -> Iterator[str]:
    """nginx, answering at /judge, and at each path of `others` with its text.

    `$request_id` in a text makes each reply differ.
    """
    replies = {"/judge": _JUDGED, **(others or {})}
    escaped = {path: text.replace("\\", "\\\\") for path, text in replies.items()}
    locations = (f"location = {path} {{ return 200 '{text}'; }}" for path, text in escaped.items())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = folder / "nginx.conf"
    config.write_text(_NGINX.format(port=port, locations=" ".join(locations)))
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with _running([nginx, "-e", "stderr", "-p", str(folder), "-c", str(config)]) as process:
        while process.poll() is None and not _accepts(port):
            time.sleep(0.01)
        yield f"http://127.0.0.1:{port}/judge"


@contextmanager
def with_slots(slots: int, latency: float) -> Iterator[str]:
    with _running([sys.executable, slotted.__file__, str(slots), str(latency)]) as process:
        assert process.stdout is not None
        yield f"http://127.0.0.1:{int(process.stdout.readline())}/judge"


@contextmanager
def _running(command: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
