import subprocess
import sys

import pytest

from featreport.errors import InputError
from featreport.render import check_pdf_support, check_theme
from featreport.render.theme import Theme


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", "", "no theme.css"),
        ("theme.css", ":root { --logo: url(logo.png) }", "logo.png"),
        ("theme.css", "@media print { h1 { background: url('../outside.png') } }", "outside.png"),
        ("theme.css", "h1 { background: url(https://example.invalid/a.png) }", "nothing from outside"),
        ("theme.css", "@import 'more.css';", "@import"),
        ("theme.css", "h1 { color: red }\nh2", "line 2"),
        ("theme.css", ":root { --accent: greenish }", "--accent"),
        ("titel.html.j2", "", "Did you mean 'title.html.j2'"),
        ("title.html", "", "Did you mean 'title.html.j2'"),
        ("title.html.j2", "\n{% if %}", "line 2"),
        ("title.html.j2", "<img src='{{ asset('seal.png') }}'>", "seal.png"),
    ],
)
def test_a_faulty_theme_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / "outside.png").write_bytes(b"")
    (folder := tmp_path / "theme").mkdir()
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        check_theme(folder)


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no theme folder"):
        check_theme(tmp_path / "absent")


def test_charts_take_their_colours_from_the_variables(tmp_path):
    (tmp_path / "theme.css").write_text(":root { --brand: rgb(255 0 0); --accent: var(--brand); --contrast: blue }")
    palette = Theme.read(tmp_path).palette
    assert (palette.accent, palette.contrast, palette.ink) == ((1, 0, 0), (0, 0, 1), Theme.read(None).palette.ink)


def test_without_pango_the_install_command_is_named(tmp_path, monkeypatch, capsys):
    (tmp_path / "weasyprint.py").write_text("print('advice')\nraise OSError('cannot load library')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    with pytest.raises(InputError, match=r"(?s)apt install.*dnf install.*brew install.*pacman"):
        check_pdf_support()
    assert not capsys.readouterr().out


def test_libraries_load_only_when_they_are_needed():
    code = """
import sys, featreport.render
assert not {"matplotlib", "sklearn", "weasyprint"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
