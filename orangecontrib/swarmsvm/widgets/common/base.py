"""What every widget has: declared settings, a format version, background work and a sentence."""

import html
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from AnyQt.QtCore import QEvent, QObject, QSize
from AnyQt.QtWidgets import QPushButton, QScrollArea
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import Msg, OWWidget
from orangewidget.utils.signals import PartialSummary, summarize

from ...base import monitor, storage
from ...base.settings import Spec
from ...base.threads import abandonable
from ...estimators.warm_up import is_warm, warm_up
from ...kernels import Kernel
from .forms import Form, plain_label
from .plots import Plot

UPDATE_SECONDS = 0.15
PREPARING = "Preparing… The first run after installing takes up to half a minute."


@summarize.register
def _summarize_kernel(kernel: Kernel) -> PartialSummary:
    return PartialSummary("k", html.escape(str(kernel)))


class _KeepWide(QObject):
    """Tells the panel's scroll area when its controls need more width; left alone, it clips."""

    def eventFilter(self, controls: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.LayoutRequest:
            self.parent().updateGeometry()
        return False


class SwarmWidget(OWWidget, ConcurrentWidgetMixin, openclass=True):  # type: ignore[call-arg]
    """Each entry of OPTIONS becomes a saved setting of the same name."""

    OPTIONS: ClassVar[dict[str, Spec]] = {}
    SIZE: ClassVar[tuple[int, int]] = (860, 540)

    settings_version = storage.SETTINGS_VERSION
    from_newer_version = Setting(None, schema_only=True)  # kept whole, so that saving loses nothing

    class Error(OWWidget.Error):
        failed = Msg("{}")
        newer_version = Msg("{} Until then, this widget has its default settings.")

    class Warning(OWWidget.Warning):
        caution = Msg("{}")

    class Information(OWWidget.Information):
        notes = Msg("{}")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, spec in cls.options().items():
            setattr(cls, name, Setting(spec.default, schema_only=True))

    @classmethod
    def options(cls) -> dict[str, Spec]:
        """The declared settings, by name."""
        return cls.OPTIONS

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int) -> None:
        """Keep a newer release's settings aside, and take back any that an older one kept."""
        if kept := settings.get("from_newer_version"):  # an older release held on to them
            version = kept["version"]
            settings.clear()
            settings.update(kept["settings"])
        if version and version > cls.settings_version:
            kept = {"version": version, "settings": dict(settings)}
            settings.clear()
            settings["from_newer_version"] = kept

    def __init__(self) -> None:
        self.sentence = plain_label()
        self.stop_button = QPushButton("Stop", autoDefault=False, enabled=False)
        self._finishing = threading.Event()
        ConcurrentWidgetMixin.__init__(self)
        super().__init__()
        self.stop_button.clicked.connect(lambda: self.stop())
        scroll_area = self.left_side.findChild(QScrollArea)
        self.controlArea.installEventFilter(_KeepWide(scroll_area))
        # Left alone, Qt would open the window at no more than two thirds of the screen.
        self.resize(self.sizeHint().boundedTo(self.screen().availableSize() * 0.92))
        if self.from_newer_version:
            try:
                storage.require_known_version(
                    self.from_newer_version["version"], self.settings_version, "This widget"
                )
            except storage.NewerFormat as error:
                self.Error.newer_version(str(error))

    def sizeHint(self) -> QSize:
        return QSize(*self.SIZE)

    def values(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """The present values of the named settings, or of all."""
        return {name: getattr(self, name) for name in (self.options() if names is None else names)}

    def add_form(self, box: Any, names: Iterable[str], on_change: Callable[[], None]) -> Form:
        """Add controls for the named settings to `box`; an edit is saved, then `on_change` runs."""
        options = self.options()
        form = Form({name: options[name] for name in names}, self.values())

        def edited(name: str, value: Any) -> None:
            setattr(self, name, value)
            on_change()

        form.edited.connect(edited)
        box.layout().addWidget(form)
        return form

    def run(
        self, work: Callable[[], Any], solver: str | None = "decomposition", trace: bool = False
    ) -> None:
        """Start `work` in the background in place of any earlier work, after loading `solver`."""
        self.Error.failed.clear()
        self._finishing = finishing = threading.Event()
        snapshot, rows = self.snapshot_maker(), len(getattr(self, "data", None) or ())

        def task(state: TaskState) -> Any:
            last = 0.0

            def update(news: Any) -> None:
                nonlocal last
                if (now := time.monotonic()) - last > UPDATE_SECONDS:
                    last = now
                    state.set_partial_result(snapshot(news))

            def progress(done: float) -> None:
                with suppress(RuntimeError):  # the widget is gone
                    state.set_progress_value(100 * done)

            watcher = monitor.Monitor(
                state.is_interruption_requested, finishing.is_set, progress, update
            )
            with monitor.watching(replace(watcher, trace=trace)):
                if solver and not is_warm(solver, rows):
                    state.set_status("Preparing")
                    abandonable(warm_up, solver, rows)
                    state.set_status("")
                return work()

        self.start(task)
        # Orange would keep the task, and its result.
        self.task.watcher.done.connect(self.task.deleteLater)
        self.stop_button.setEnabled(True)
        if solver and not is_warm(solver, rows):
            self.sentence.setText(PREPARING)

    def snapshot_maker(self) -> Callable[[Any], Any]:
        """A function that copies a running task's news, on its thread, for `on_partial_result`."""
        return lambda news: list(news)

    def on_partial_result(self, result: Any) -> None:
        """Show a running task's news."""
        pass

    def on_done(self, result: Any) -> None:
        self.stop_button.setEnabled(False)
        self.show_result(result)

    def show_result(self, result: Any) -> None:
        """Show and send what the work given to `run` returned."""
        raise NotImplementedError

    def clear_result(self) -> None:
        """Empty the views and the outputs that come from background work."""
        raise NotImplementedError

    def on_exception(self, ex: Exception) -> None:
        self.stop_button.setEnabled(False)
        self.clear_result()
        self.sentence.setText("")
        self.Error.failed(
            "There is not enough memory." if isinstance(ex, MemoryError) else str(ex) or repr(ex)
        )

    def reset(self, sentence: str = "") -> None:
        """Cancel any work, and clear the messages, the views and the outputs."""
        self.cancel()
        self.stop_button.setEnabled(False)
        for message in (self.Error.failed, self.Warning.caution, self.Information.notes):
            message.clear()
        self.clear_result()
        self.sentence.setText(sentence)

    def refuse(self, error: Exception | str) -> None:
        """Clear everything, and show why there is no result."""
        self.reset()
        self.Error.failed(str(error))

    def stop(self) -> None:
        """What the Stop button does."""
        self.reset("Stopped.")

    def finish_or_give_up(self) -> None:
        """A first press of Stop keeps the best so far; a second gives up on that too."""
        if self._finishing.is_set():
            self.reset("Stopped, with no model.")
        else:
            self._finishing.set()
            self.sentence.setText("Finishing the best so far. Press Stop again to give up.")

    def tell(self, notes: Iterable[str] = (), caution: str = "") -> None:
        """Replace the notes and the warning in the status bar."""
        text = "\n".join(notes)
        self.Information.notes(text, shown=bool(text))
        self.Warning.caution(caution, shown=bool(caution))

    def report_options(self, names: Iterable[str], title: str = "Settings") -> None:
        """Report the named settings as their controls show them."""
        options = self.options()
        self.report_text(
            title, {options[name].label: options[name].text(getattr(self, name)) for name in names}
        )

    def report_text(self, title: str, items: dict[str, Any]) -> None:
        """Report names and values as text, never as markup."""
        self.report_items(
            title, [(html.escape(key), html.escape(str(value))) for key, value in items.items()]
        )

    def report_plot(self, name: str | None = None, plot: Any = None) -> None:
        """Add a picture to the report, whole even if it is on a tab that was never opened."""
        if isinstance(plot, Plot):
            plot.settle()
        super().report_plot(name, plot)

    def report_sentence(self, title: str = "Result") -> None:
        """Report the sentence, as text."""
        self.report_paragraph(title, html.escape(self.sentence.text()))

    def onDeleteWidget(self) -> None:
        self.cancel()
        self.shutdown()
        super().onDeleteWidget()
