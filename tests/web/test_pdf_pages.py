import base64
import io
import subprocess
import sys

import pytest
from PIL import Image

from grader.course.marking import pdf_pages
from tests.marking_files import red_pdf


def test_a_pdf_is_drawn_within_its_limits():
    pages, count = pdf_pages.pages(red_pdf(pages=40, side=14_000))
    picture = Image.open(io.BytesIO(base64.b64decode(pages[-1])))
    assert (len(pages), count) == (pdf_pages.MOST_PAGES, 40)
    assert picture.width == pytest.approx(pdf_pages.WIDTH, abs=1)
    assert picture.getpixel((99, 99)) == pytest.approx((255, 0, 0), abs=3)


def test_the_process_that_draws_a_pdf_can_open_nothing(tmp_path):
    (decoy := tmp_path / "decoy").write_text("")
    code = f"import runpy; runpy.run_path({pdf_pages.__file__!r})['_confine']()\n"
    code += f"try: open({str(decoy)!r})\nexcept PermissionError: print('refused', flush=True)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stdout == b"refused\n"
