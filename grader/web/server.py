"""Assembles and runs the server."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from starlette.applications import Starlette

from grader.classroom.store import Store
from grader.core.errors import UsageError
from grader.core.files import lock_file
from grader.core.identity import ROSTER_ORIGIN
from grader.execution.isolation import IsolationMode
from grader.grading.grader import Options
from grader.services import enrollment
from grader.services.async_grader import AsyncGrader
from grader.services.attempt_queue import AttemptQueue
from grader.services.file_sync import import_changed_roster, refresh_reports, watch_roster
from grader.services.grade_class import get_default_job_count
from grader.services.lti import LtiTool
from grader.services.scheduler import FairScheduler
from grader.text import Language, Text, join_texts
from grader.web.address import LOOPBACK, open_listener
from grader.web.app import create_app
from grader.web.auth import TokenAuthenticator
from grader.web.context import AppState
from grader.web.levels import Level
from grader.web.student import VERDICT_TIMEOUT_SECONDS

LOCK_FILE = ".server.lock"
REPORT_INTERVAL_SECONDS = 30


@dataclass(frozen=True, kw_only=True)
class ServerConfig:
    levels: dict[str, Level]
    options: Options
    host: str
    port: int
    public_url: str | None
    is_class: bool
    roster_path: Path | None
    job_count: int | None
    language: Language | None  # None keeps the directory's.
    author: str  # Of the roster's changes, in the audit log.


def is_server_running(directory: Path) -> bool:
    if not (directory / LOCK_FILE).exists():
        return False
    try:
        with lock_file(directory / LOCK_FILE, timeout_seconds=0):
            return False
    except UsageError:
        return True


@contextmanager
def open_server(store: Store, config: ServerConfig) -> Iterator[Server]:
    listener, address = open_listener(config.host, config.port, config.public_url)
    with listener, ExitStack() as stack:
        with suppress(UsageError):  # Another server uses the directory too.
            stack.enter_context(lock_file(store.directory / LOCK_FILE, timeout_seconds=0))
        exercises = [level.exercise for level in config.levels.values()]
        scheduler = FairScheduler(config.job_count or min(map(get_default_job_count, exercises)))
        grader = AsyncGrader(exercises, config.options, scheduler.capacity)
        stack.enter_context(closing(grader))
        is_confined = config.options.isolation is IsolationMode.CONFINED
        authenticator = TokenAuthenticator(store, config.is_class, is_confined)
        queue = AttemptQueue(store, grader, scheduler, authenticator.practice_student)
        if config.language:
            store.settings.set_language(config.language)
        if config.is_class:
            enrollment.set_server_url(store, address.url)
            if config.roster_path:
                import_changed_roster(store, config.author, config.roster_path)
            enrollment.write_links_file(store)
        language = store.settings.get_language()
        lti = LtiTool(store, address.url)
        if config.is_class:
            stack.enter_context(lti.synchronizer.run_thread())
        yield Server(
            AppState(config.levels, store, queue, authenticator, address, language, lti),
            config,
            listener,
        )


@dataclass(frozen=True)
class Server:
    app_state: AppState
    config: ServerConfig
    listener: socket.socket

    def run(self) -> None:
        """Until Ctrl-C."""
        config = uvicorn.Config(
            create_app(self.app_state, self._run_background_tasks),
            lifespan="on",
            ws="none",
            log_level="warning",
            access_log=False,  # It would hold the secret links.
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=VERDICT_TIMEOUT_SECONDS + 2,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self.listener])

    def describe_links(self) -> str:
        state = self.app_state
        store, address, authenticator = state.store, state.address, state.authenticator
        link = enrollment.get_link(store, authenticator.practice_student, address.url)
        if not authenticator.is_class:
            link = link if authenticator.requires_token else f"{address.url}/"
            text = Text(f"Practise at {link}\nCtrl-C stops.", f"练习页面：{link}\n按 Ctrl-C 停止。")
            return text.localize(state.language)
        lines = [Text(f"Your class page (keep it secret): {link}", f"班级页面（请勿外传）：{link}")]
        path = store.directory / enrollment.LINKS_FILE
        if count := sum(ROSTER_ORIGIN in s.enrollments for s in store.students.list_students()):
            lines.append(
                Text(
                    f"Send each of the {count} on the roster their own link from {path}",
                    f"名单中 {count} 人的专属链接在 {path} 中，请分别发给本人。",
                )
            )
        if address.host not in LOOPBACK and not address.is_https:
            lines.append(
                Text(
                    "Plain HTTP can be read on the network. See docs/web.md for a TLS proxy.",
                    "HTTP 明文传输可能被窃听。配置 TLS 代理的方法见 docs/web.md。",
                )
            )
        lines.append(Text("Ctrl-C stops.", "按 Ctrl-C 停止。"))
        return join_texts(lines).localize(state.language)

    @asynccontextmanager
    async def _run_background_tasks(self, _: Starlette) -> AsyncIterator[None]:
        state, config = self.app_state, self.config
        coroutines = [self._refresh_reports_periodically()]
        if config.roster_path:
            coroutines.append(watch_roster(state.store, config.author, config.roster_path))
        tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
        try:
            exercises = {name: level.exercise for name, level in state.levels.items()}
            async with state.queue.run_queue(exercises):
                yield
                state.upload_jobs.cancel_jobs()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            refresh_reports(state.store)

    async def _refresh_reports_periodically(self) -> None:
        while True:
            await asyncio.sleep(REPORT_INTERVAL_SECONDS)
            await asyncio.to_thread(refresh_reports, self.app_state.store)
