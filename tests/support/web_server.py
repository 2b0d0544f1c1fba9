"""A real `grader serve` on a free loopback port, and a client that is one person's browser."""

import csv
import http.client
import json
import re
import signal
import socket
import subprocess
import sys
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests.support.answers import TOY_COURSE
from tests.support.commands import wait_until

ROSTER = "Username,Name,Email\nada,Ada Byron,ada@example.edu\nli_wei,李伟,\nmax,<i>Max</i>,\n"


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Client:
    def __init__(self, port):
        self.port = port
        self.cookie = ""

    def request(self, method, path, body=None, **headers):
        headers = {"Cookie": self.cookie} | {k.replace("_", "-"): v for k, v in headers.items()}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            body = body.encode() if isinstance(body, str) else body
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def open_link(self, link):
        self.cookie = self.get(urlsplit(link).path).headers["Set-Cookie"].partition(";")[0]
        return self

    def post_form(self, action, **fields):
        """A form of the staff pages."""
        content_type = "application/x-www-form-urlencoded"
        return self.request(
            "POST", f"/api/class/{action}", urlencode(fields), Content_Type=content_type
        )

    def save_draft(self, source, level="toy", **headers):
        """As an editor that has loaded the latest version."""
        path = f"/api/levels/{level}/draft"
        version = self.get(path).json["version"]
        return self.request("PUT", f"{path}?replaces={version}", source, **headers)

    def submit_attempt(self, source, level="toy", **headers):
        return self.request("POST", f"/api/levels/{level}/attempts", source, **headers)

    def wait_for_verdict(self, attempt, level="toy"):
        def fetch_finished_attempt():
            reply = self.get(f"/api/levels/{level}/attempts/{attempt['id']}?after=scored").json
            return reply if reply.get("stage") == "done" else None

        return attempt if attempt["stage"] == "done" else wait_until(fetch_finished_attempt)

    def evaluate_source(self, source, level="toy"):
        return self.wait_for_verdict(self.submit_attempt(source, level).json, level)


class Server:
    def __init__(self, directory, *options, roster=None, course=TOY_COURSE):
        self.output_directory, self.roster_path = directory / "out", directory / "roster.csv"
        with socket.create_server(("127.0.0.1", 0)) as free:  # With --url, links name no port.
            self.port = free.getsockname()[1]
        command = ["serve", "--out", self.output_directory, "--course", course, *options]
        if roster:
            self.roster_path.write_text(roster, encoding="utf-8")
            command += ["--roster", self.roster_path]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "grader", *command, f"--port={self.port}"],
            stdout=subprocess.PIPE,
            encoding="utf-8",
            # A background job ignores SIGINT, and so would its children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.link = re.search(r"http\S+", self.process.stdout.readline())[0]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()

    @property
    def links(self):
        with (self.output_directory / "links.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["student"]: row["link"] for row in csv.DictReader(file)}

    def sign_in(self, key=None):
        """A client of the person with that key, or of the instructor's printed link."""
        return Client(self.port).open_link(self.links[key] if key else self.link)
