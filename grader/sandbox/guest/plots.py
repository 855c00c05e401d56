"""Inline plots, each drawn once. This module is matplotlib's backend."""

import io
from typing import Any

import matplotlib
import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from matplotlib._pylab_helpers import Gcf
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

MAX_PIXELS = 4_000_000

#: Off while tests call in: a function that plots would draw hundreds of figures for nobody.
drawing = True


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        """`figure.show()` leaves it to the end of the cell."""


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager


def install(shell: InteractiveShell) -> None:
    matplotlib.use(f"module://{__name__}")
    from matplotlib import pyplot

    pyplot.switch_backend(f"module://{__name__}")
    matplotlib.use = lambda *_, **__: None
    for name in "switch_backend", "pause", "waitforbuttonpress":
        setattr(pyplot, name, lambda *_, **__: None)
    pyplot.ginput = lambda *_, **__: []
    assert shell.display_formatter
    shell.display_formatter.formatters["image/png"].for_type(Figure, _png)


def are_open() -> bool:
    return bool(Gcf.figs)


def show(*_: Any, **__: Any) -> None:
    for manager in Gcf.get_all_fig_managers():
        if drawing and manager.canvas.figure.axes:
            display(manager.canvas.figure, include=["image/png"])
    discard()


def discard() -> None:
    Gcf.destroy_all()


def _png(figure: Figure) -> bytes | None:
    if not drawing:
        return None
    width, height = figure.get_size_inches()
    figure.dpi = min(figure.dpi, (MAX_PIXELS / max(width * height, 1)) ** 0.5)
    canvas = figure.canvas if isinstance(figure.canvas, FigureCanvasAgg) else FigureCanvas(figure)
    canvas.draw()
    file = io.BytesIO()
    pixels = np.asarray(canvas.buffer_rgba())
    edges = pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]
    if all((edge == pixels[0, 0]).all() for edge in edges):
        Image.fromarray(pixels).save(file, "png", compress_level=1)
    else:
        # A label or legend runs off the edge. Jupyter always fits the frame, at a second drawing.
        figure.savefig(file, format="png", dpi=figure.dpi, bbox_inches="tight")
    return file.getvalue()
