"""Writing a page as a vector PDF, with one point for each px."""

from typing import BinaryIO

from matplotlib.backends.backend_pdf import PdfFile, RendererPdf
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from tfbezier.rendering.backend import render_outlines
from tfbezier.rendering.grid import PDF_DPI
from tfbezier.rendering.page import Page


def write_pdf(page: Page, file: BinaryIO) -> None:
    """Write a document of one page. It has no date, so the same page gives the same bytes."""
    width, height = page.width / PDF_DPI, page.height / PDF_DPI
    document = PdfFile(file, metadata={"Creator": "tfbezier", "CreationDate": None})
    document.newPage(width, height)
    renderer = RendererPdf(document, PDF_DPI, height, width)
    if page.background and page.background.alpha:
        context = renderer.new_gc()
        context.set_linewidth(0)
        red, green, blue = (channel / 255 for channel in page.background.rgb)
        to_page = Affine2D().scale(page.width, page.height)
        renderer.draw_path(context, Path.unit_rectangle(), to_page, (red, green, blue))
    render_outlines(renderer, page.iterate_outlines(), page, page.height)
    renderer.finalize()
    document.finalize()
    document.close()
