"""Time the language server from an edit to its diagnostics, and watch its memory.

    python benchmarks/server_speed.py FOLDER

Takes the files under FOLDER that use jit and are nearest to 1,000 lines, and edits the middle of
each in a buffer. Nothing is written. Each edit is followed by a save notification, which ends the
debounce. Exits 1 if a target is missed.
"""

import argparse
import ast
import json
import math
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import libcst

TARGET_MILLISECONDS = 150
TARGET_GROWTH = 1.05
TIMED_EDITS = 21


class Client:
    def __init__(self, root: Path) -> None:
        command = [sys.executable, "-m", "jaxlint", "server"]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.send("initialize", {"capabilities": {}, "rootUri": root.as_uri()}, id=1)
        self.receive()
        self.send("initialized", {})

    def send(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> dict:
        headers = b"".join(iter(lambda: self.server.stdout.readline().strip(), b""))
        if not headers:
            sys.exit("the server ended")
        return json.loads(self.server.stdout.read(int(re.search(rb"Length: (\d+)", headers)[1])))

    def await_diagnostics(self, uri: str, version: int) -> None:
        while True:
            params = self.receive().get("params", {})
            if "message" in params:
                sys.exit(params["message"])
            if (params.get("uri"), params.get("version")) == (uri, version):
                break
        if any(each["code"] == "JIT001" for each in params["diagnostics"]):
            sys.exit(f"{uri} went unchecked, so its time would mean nothing")

    def processes(self) -> dict[int, int]:
        """The server and its workers, each with its resident kilobytes."""
        table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="]).splitlines()
        rows = (map(int, line.split()) for line in table)
        return {pid: size for pid, parent, size in rows if self.server.pid in (pid, parent)}

    def resident_megabytes(self) -> float:
        return sum(self.processes().values()) / 1024

    def cpu_milliseconds(self) -> float:
        """Unlike the wait, this holds on a busy machine. Only Linux tells it finely enough."""
        if not Path("/proc/self/stat").exists():
            return math.nan
        statuses = (Path(f"/proc/{pid}/stat").read_text() for pid in self.processes())
        ticks = sum(int(n) for each in statuses for n in each.rpartition(")")[2].split()[11:13])
        return ticks * 1000 / os.sysconf("SC_CLK_TCK")

    def stop(self) -> None:
        self.send("shutdown", None, id=2)
        self.send("exit", None)
        self.server.communicate()


class Typist:
    """Keeps changing one new statement in the function nearest to the middle of a file."""

    def __init__(self, client: Client, path: Path) -> None:
        self.client, self.uri, self.version = client, path.as_uri(), 0
        text = path.read_text("utf-8")
        self.lines = text.split("\n")
        returns = [
            node
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.Return)
            and not self.lines[node.lineno - 1][: node.col_offset].strip()
        ]
        self.row = min((node.lineno - 1 for node in returns), key=lambda row: abs(row - 500))
        self.indent = re.match(r"\s*", self.lines[self.row])[0]
        item = {"uri": self.uri, "languageId": "python", "version": 0, "text": text}
        client.send("textDocument/didOpen", {"textDocument": item})
        client.await_diagnostics(self.uri, 0)

    def edit(self) -> float:
        """Make one edit, and return the milliseconds until its diagnostics arrived."""
        self.version += 1
        typed = f"{self.indent}typed_{self.version} = {self.version}"
        text = "\n".join([*self.lines[: self.row], typed, *self.lines[self.row :]])
        document = {"uri": self.uri, "version": self.version}
        started = time.perf_counter()
        self.client.send(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
        )
        self.client.send("textDocument/didSave", {"textDocument": {"uri": self.uri}})
        self.client.await_diagnostics(self.uri, self.version)
        return (time.perf_counter() - started) * 1000

    def close(self) -> None:
        self.client.send("textDocument/didClose", {"textDocument": {"uri": self.uri}})


def pick_files(folder: Path, count: int) -> list[Path]:
    contents = {path: path.read_bytes() for path in sorted(folder.rglob("*.py"))}
    with_jit = [path for path, data in contents.items() if re.search(rb"[@.(]\w*jit\b", data)]
    return sorted(with_jit, key=lambda path: abs(contents[path].count(b"\n") - 1000))[:count]


def parse_milliseconds(path: Path) -> float:
    text, times = path.read_text("utf-8"), []
    for _ in range(5):
        started = time.perf_counter()
        libcst.parse_module(text)
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=7)
    parser.add_argument("--edits", type=int, default=1000, help="for the memory figure")
    options = parser.parse_args()
    folder = options.folder.resolve()
    if not (paths := pick_files(folder, options.files)):
        parser.error(f"no file under {folder} uses jit")

    client, medians = Client(folder), {}
    print("lines  median ms  mean CPU ms  x one parse  file")
    for path in paths:
        typist = Typist(client, path)
        cpu_before = client.cpu_milliseconds()
        median = medians[path] = statistics.median(typist.edit() for _ in range(TIMED_EDITS))
        cpu = (client.cpu_milliseconds() - cpu_before) / TIMED_EDITS
        typist.close()
        ratio = median / parse_milliseconds(path)
        figures = f"{len(typist.lines):5}  {median:9.0f}  {cpu:11.0f}  {ratio:11.1f}"
        print(f"{figures}  {path.relative_to(folder)}")
    typical = statistics.median_high(medians.values())
    slowest = max(medians.values())
    print(f"median {typical:.0f} ms (target {TARGET_MILLISECONDS}), slowest file {slowest:.0f} ms")

    typist = Typist(client, next(path for path in paths if medians[path] == typical))
    sizes = []
    for edits in (100, options.edits):
        for _ in range(edits):
            typist.edit()
        sizes.append(client.resident_megabytes())
    client.stop()
    warm, final = sizes
    print(f"memory {warm:.1f} MB when warm, {final:.1f} MB after {options.edits} more edits")
    return int(typical > TARGET_MILLISECONDS or final > warm * TARGET_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
