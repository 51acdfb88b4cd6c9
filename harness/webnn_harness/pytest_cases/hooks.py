"""The hooks of a pytest run in which cases are turned on."""

from collections.abc import Generator, Mapping
from contextlib import ExitStack
from typing import Any

import pytest
from msgspec.structs import replace

from webnn_harness.model.errors import UsageError
from webnn_harness.pytest_cases.arguments import split_arguments
from webnn_harness.pytest_cases.nodes import CaseItem
from webnn_harness.pytest_cases.suite import CaseSuite
from webnn_harness.reports.wording import printable_lines
from webnn_harness.settings import load_settings

_SUMMARY_KEY = "webnn_summary"
_MAY_NOT_RUN = frozenset({"skip", "skipif", "xfail"})


class CaseHooks:
    def __init__(self, config: pytest.Config, given: Mapping[str, Any], *, demanded: bool) -> None:
        """`demanded` is whether a flag asked for cases, so that finding none is an error."""
        self._config = config
        self._in_xdist = hasattr(config, "workerinput")
        try:
            self._settings = load_settings(config.invocation_params.dir, **given)
        except UsageError as error:
            message = str(error)
            flagged = f"--webnn-{message[2:]}" if message.startswith("--") else message
            raise pytest.UsageError(printable_lines(flagged)) from None
        if self._in_xdist:  # xdist has started a process for each core already.
            self._settings = replace(self._settings, jobs=1)
        self._requests = None
        if config.args_source is pytest.Config.ArgsSource.ARGS:
            places = self._settings.configured_paths
            self._requests, config.args = split_arguments(config.args, places)
        self._needed = demanded or self._requests is None
        self._suite: CaseSuite | None = None
        self._summary: list[str] = []

    # The innermost wrapper, so that the others see the suite as one of the session's children.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            self._suite = CaseSuite.from_parent(
                collector,
                name="webnn",
                nodeid="webnn",
                settings=self._settings,
                requests=self._requests,
                needed=self._needed,
            )
            self._summary = self._suite.summary
            report.result.append(self._suite)
        return report

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self._suite is None:
            return
        cases = [
            item.case
            for item in session.items
            if isinstance(item, CaseItem)
            and _MAY_NOT_RUN.isdisjoint(marker.name for marker in item.iter_markers())
        ]
        for runner in self._suite.runners:
            entries = (case.entry for case in cases if case.runner is runner)
            runner.plan(entries, shared=self._in_xdist)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        with ExitStack() as stack:
            for runner in self._suite.runners if self._suite else ():
                stack.callback(runner.close)
        getattr(self._config, "workeroutput", {})[_SUMMARY_KEY] = self._summary

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._summary += getattr(node, "workeroutput", {}).get(_SUMMARY_KEY, [])

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in dict.fromkeys(self._summary):
            terminalreporter.write_line(f"webnn: {printable_lines(line)}")
