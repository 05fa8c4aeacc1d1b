import csv
import hashlib
import os
import socket
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bucketlens.exceptions import InputError
from bucketlens.study.catalog import CatalogEntry, load_catalog
from bucketlens.study.download import download_instance

DATA = b"MARKOV 1 2 0\n" * 500


@pytest.fixture
def closed_port():
    with socket.socket() as held:  # bound but not listening, so nothing else can take it
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def entry(closed_port):
    digest = hashlib.sha256(DATA).hexdigest()
    return CatalogEntry("m", "f", "f/m.uai", len(DATA), digest, f"{closed_port}/m.uai")


@pytest.fixture(scope="module")
def server():
    request_counts = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            request_counts[self.path] += 1
            if self.path.startswith("/twice/"):
                fault = self.path.split("/")[2] if request_counts[self.path] <= 2 else "whole"
                self.path = f"/{fault}/f/m.uai"
            if self.path.startswith("/dropped/"):
                return None
            if (status := self.path.split("/")[1]).isdigit():
                self.send_response(int(status))
                self.send_header("Retry-After", "7")
                return self.end_headers()
            if self.path.startswith("/unsized/"):
                self.send_response(200)
                self.end_headers()
                return self.wfile.write(DATA[:100])
            bodies = {"whole": DATA, "cut": DATA[:100], "corrupt": DATA[::-1]}
            body = bodies.get(self.path.removesuffix("/f/m.uai").strip("/"))
            if body is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(DATA)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    monkeypatch.setattr(time, "sleep", (recorded := []).append)
    return recorded


@pytest.mark.parametrize("fault", ["503", "429", "cut", "unsized", "dropped"])
def test_transient_faults_are_retried(entry, server, tmp_path, delays, fault):
    download_instance(entry, f"{server}/twice/{fault}", tmp_path / "m.uai")
    assert (tmp_path / "m.uai").read_bytes() == DATA
    assert delays == ([7, 7] if fault.isdigit() else [0.5, 1])


def test_a_file_url_is_decoded_and_the_copy_follows_the_umask(entry, tmp_path):
    (path := tmp_path / "my mirror" / entry.file).parent.mkdir(parents=True)
    path.write_bytes(DATA)
    previous = os.umask(0o002)
    try:
        download_instance(entry, (tmp_path / "my mirror").as_uri(), tmp_path / "m.uai")
    finally:
        os.umask(previous)
    assert (tmp_path / "m.uai").stat().st_mode & 0o777 == 0o664


def test_from_a_server_then_from_the_cache(entry, server, tmp_path):
    target = tmp_path / "m.uai"
    target.write_bytes(DATA[:9])  # a damaged copy is replaced
    download_instance(entry, f"{server}/whole/", target)
    download_instance(entry, None, target)
    assert target.read_bytes() == DATA


def test_from_a_directory(entry, tmp_path):
    with pytest.raises(InputError, match="no such file: check `mirror`"):
        download_instance(entry, str(tmp_path), tmp_path / "cache" / "m.uai")
    (tmp_path / "f").mkdir()
    (tmp_path / entry.file).write_bytes(DATA)
    download_instance(entry, str(tmp_path), tmp_path / "cache" / "m.uai")
    assert (tmp_path / "cache" / "m.uai").read_bytes() == DATA


@pytest.mark.parametrize(
    ("mirror", "cause"),
    [("cut", "cut off"), ("corrupt", "checksum"), ("other", "404"), ("503", "503 .* 5 attempts")],
)
def test_a_bad_download_leaves_nothing(entry, server, tmp_path, mirror, cause):
    with pytest.raises(InputError, match=cause):
        download_instance(entry, f"{server}/{mirror}", tmp_path / "m.uai")
    assert not list(tmp_path.iterdir())


def test_offline_says_what_to_do(entry, tmp_path):
    with pytest.raises(InputError, match=r"go online, or set `mirror` .* f/m\.uai$"):
        download_instance(entry, None, tmp_path / "m.uai")


def test_the_catalog_describes_the_real_files(shared):
    with (shared / "instances/catalog.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    families = {"pedigree", "grid", "pdb", "promedas", "spot5", "spin-glass"}
    urls = {row["name"]: row["url"] for row in rows if row["family"] in families}
    assert {name: entry.url for name, entry in load_catalog().items()} == urls
    for entry in load_catalog().values():
        data = (shared / "instances" / entry.file).read_bytes()
        assert (len(data), hashlib.sha256(data).hexdigest()) == (entry.size, entry.sha256)
