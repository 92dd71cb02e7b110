"""Play, Step, a scrubber and a speed."""

from AnyQt.QtCore import Qt, QTimer, Signal
from AnyQt.QtWidgets import QComboBox, QHBoxLayout, QPushButton, QSlider, QWidget

SPEEDS = {"⅛×": 0.125, "¼×": 0.25, "½×": 0.5, "1×": 1.0, "2×": 2.0, "4×": 4.0}


class Player(QWidget):
    """Counts through frames; its owner draws each one when it has `moved`."""

    moved = Signal(int)
    wanted = Signal()  # the user pressed a button while there were no frames

    def __init__(self, frames_a_second: int) -> None:
        super().__init__()
        self.play_button = QPushButton("Play", autoDefault=False, checkable=True)
        self.step_button = QPushButton("Step", autoDefault=False)
        self.slider = QSlider(Qt.Horizontal, maximum=0, toolTip="Drag to any moment of the run.")
        self._timer = QTimer(self, interval=1000 // frames_a_second, timeout=self._tick)
        self.speed_box = QComboBox(toolTip="The speed of playback.", accessibleName="Speed")
        for label, speed in SPEEDS.items():
            self.speed_box.addItem(label, round(1000 / (frames_a_second * speed)))
        self.speed_box.setCurrentText("1×")
        self.speed_box.currentIndexChanged.connect(
            lambda _: self._timer.setInterval(self.speed_box.currentData())
        )
        self.play_button.toggled.connect(self._toggled)
        self.step_button.clicked.connect(lambda: self.step())
        self.slider.valueChanged.connect(self.moved)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.play_button, self.step_button, self.slider, self.speed_box):
            layout.addWidget(widget)

    @property
    def position(self) -> int:
        """The frame that is showing."""
        return int(self.slider.value())

    def load(self, frames: int, position: int) -> None:
        """Take a run of so many frames, without signalling a move."""
        self.slider.blockSignals(True)
        self.slider.setMaximum(max(frames - 1, 0))
        self.slider.setValue(position)
        self.slider.blockSignals(False)

    def pause(self) -> None:
        """Stop playing, and stay at this frame."""
        self.play_button.setChecked(False)

    def step(self) -> None:
        self.pause()
        self._advance()

    def _advance(self) -> None:
        if self.slider.maximum():
            self.slider.setValue((self.position + 1) % (self.slider.maximum() + 1))
        else:
            self.wanted.emit()

    def _toggled(self, playing: bool) -> None:
        self.play_button.setText("Pause" if playing else "Play")
        if playing:
            self._timer.start()
            self._advance()
        else:
            self._timer.stop()

    def _tick(self) -> None:
        if self.position < self.slider.maximum():
            self._advance()
        elif self.slider.maximum():
            self.pause()
