"""Attachments for the tests of marking."""

import io

from PIL import Image


def red_pdf(pages=1, side=300):
    """Red squares, and a script that opens a dialog in a browser's own viewer."""
    drawing = f"1 0 0 rg 0 0 {side} {side} re f"
    kids = " ".join(f"{4 + page} 0 R" for page in range(pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R/OpenAction<</S/JavaScript/JS(app.alert('ran'))>>>>",
        f"<</Type/Pages/Kids[{kids}]/Count {pages}>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        *[f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {side} {side}]/Contents 3 0 R>>"] * pages,
    ]
    body = "".join(f"{number} 0 obj{one} endobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode()


def photo():
    Image.new("RGB", (60, 30), "blue").save(file := io.BytesIO(), "PNG")
    return file.getvalue()
