"""Drives widgets without a canvas."""

import sys

import canvas

canvas.application()

from orangewidget.tests.base import DummySignalManager  # noqa: E402
from orangewidget.utils.signals import MultiInput, notify_input_helper  # noqa: E402


def widget_classes(category="Swarm SVM"):
    """By name, as the toolbox lists them."""
    from orangecanvas.utils import name_lookup

    return {w.name: name_lookup(w.qualified_name) for w in canvas.registry().widgets(category)}


class Driven:
    def __init__(self, name, settings):
        kind, self.signals = widget_classes(None)[name], DummySignalManager()
        self.it = kind.__new__(kind, signal_manager=self.signals, stored_settings=settings)
        self.it.__init__()
        self.is_deleted = False

    def send(self, name, value, key=None, wait=True):
        signal = next(s for s in self.it.get_signals("inputs") if s.name == name)
        if value is None and isinstance(signal, MultiInput):
            value = signal.closing_sentinel
        notify_input_helper(signal, self.it, value, key=key)
        self.it.handleNewSignals()
        return self.wait() if wait else self

    def edit(self, name, value, wait=True):
        form = next(
            f for f in (self.it.form, getattr(self.it, "view_form", None)) if name in f.controls
        )
        form.edited.emit(name, value)
        return self.wait() if wait else self

    def wait(self):
        canvas.wait_until(lambda: getattr(self.it, "task", None) is None)
        return self

    def output(self, name):
        return self.signals.outputs.get((self.it, name))

    @property
    def error(self):
        return " ".join(str(message) for message in self.it.Error.active)

    @property
    def sentence(self):
        return self.it.sentence.text()

    def settings(self):
        return self.it.settingsHandler.pack_data(self.it)

    def report(self):
        self.it.create_report_html()
        return self.it.report_html

    def delete(self):
        if not self.is_deleted:
            self.is_deleted = True
            self.it.onDeleteWidget()
            self.it.deleteLater()


class Bench:
    def __enter__(self):
        self.made, self.raised, self._hook = [], [], sys.excepthook
        sys.excepthook = lambda _kind, error, _trace: self.raised.append(error)
        return self

    def __call__(self, name, **settings):
        self.made.append(Driven(name, settings))
        return self.made[-1].wait()

    def __exit__(self, *_):
        for driven in self.made:
            driven.delete()
        canvas.wait_until(lambda: True)
        sys.excepthook = self._hook
        if self.raised:
            raise self.raised[0]
