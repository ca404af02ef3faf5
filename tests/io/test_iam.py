"""IAM-OnDB."""

import pytest

from tfbezier import io

LINE = """<?xml version="1.0" encoding="ISO-8859-1"?><WhiteboardCaptureSession><StrokeSet><Stroke>
<Point x="10" y="20" time="0.01"/><Point x="13" y="18" time="0.02"/>
</Stroke></StrokeSet></WhiteboardCaptureSession>"""


@pytest.mark.parametrize(
    ("strokes", "texts"),
    [("lineStrokes", "ascii"), ("lineStrokes-all/lineStrokes", "ascii-all/ascii")],
)
def test_iam_lines_find_their_text(save_file, tmp_path, strokes, texts):
    save_file(f"{strokes}/a01/a01-000/a01-000u-02.xml", LINE)
    save_file(
        f"{texts}/a01/a01-000/a01-000u.txt", b"OCR:\r\nno\r\nCSR:\r\n\r\none\r\n\r\ncaf\xe9 \r\n"
    )
    (line,) = io.read(tmp_path)
    assert line.strokes[0].tolist() == [[10, 20], [13, 18]]
    assert line.fields == {"word": "handwriting", "text": "café", "name": "a01-000u-02"}


def test_a_point_without_y_is_refused(get_read_error):
    assert "x or y is missing" in get_read_error("a.xml", LINE.replace('y="18"', ""))
