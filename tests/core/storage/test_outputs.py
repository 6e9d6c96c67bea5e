import errno
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

import pytest

import featreport
from featreport import InputError, Report
from featreport.render import Renderer
from featreport.storage import outputs
from featreport.storage.staging import write_all
from featreport.testing import small_table


def snapshot():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("r.odt", "must end in .html, .pdf, .json"),
        ("no/r.html", "no folder"),
        ("folder.html", "a folder"),
        ("x" * 300 + ".md", "long"),
    ],
)
def test_one_bad_output_stops_them_all(report, name, hint):
    Path("folder.html").mkdir()
    with pytest.raises(InputError, match=hint):
        report.save("good.json", name)
    assert list(snapshot()) == ["folder.html"]


def test_a_read_only_place_is_refused(report, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # A superuser may write anywhere.
    with pytest.raises(InputError, match="cannot be written to"):
        report.save("r.json")


def test_pango_is_asked_for_only_with_a_pdf(monkeypatch):
    def refuse():
        raise InputError("Pango")

    monkeypatch.setattr(outputs, "check_pdf_support", refuse)
    outputs.check_outputs([Path("r.html")], [])
    with pytest.raises(InputError, match="Pango"):
        outputs.check_outputs([Path("r.html"), Path("r.PDF")], [])


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_safe_behind_a_link(link):
    small_table().to_csv("t.csv", index=False)
    link("t.csv", "r.json")
    with pytest.raises(InputError, match="would replace the input"):
        featreport.analyze("t.csv", target="y", only="data").save("r.json")


def test_links_and_permissions_are_kept(report):
    Path("private.json").touch(0o600)
    Path("latest.json").symlink_to("private.json")
    Path("ordinary").touch()
    report.save("latest.json", "new.json")
    assert Path("latest.json").is_symlink()
    assert Path("private.json").read_bytes() == Path("new.json").read_bytes()
    assert Path("private.json").stat().st_mode & 0o777 == 0o600
    assert Path("new.json").stat().st_mode == Path("ordinary").stat().st_mode


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(("owner", "name", "calls"), [(os, "fsync", 3), (Path, "replace", 6), (Path, "mkdir", 1)])
def test_a_failure_after_any_step_changes_nothing(monkeypatch, error, owner, name, calls):
    for file in ("a", "b", "stale"):
        Path(file).write_text(f"earlier {file}")
    before, step = snapshot(), getattr(owner, name)
    for failing in range(calls):
        counter = iter(range(100))

        def flaky(*arguments, counter=counter, failing=failing):
            step(*arguments)
            if next(counter) == failing:
                raise error

        monkeypatch.setattr(owner, name, flaky)
        with pytest.raises(InputError if isinstance(error, OSError) else KeyboardInterrupt):
            write_all({Path("a"): b"new", Path("stale"): None, Path("folder/c"): b"new", Path("b"): b"new"})
        assert snapshot() == before


def test_markdown_replaces_only_its_own_figures(report):
    report.save("card.md")
    links = re.findall(r"!\[.*?\]\((.+?)\)", Path("card.md").read_text(encoding="utf-8"))
    assert links
    assert all(Path(link).is_file() for link in links)
    Path("card-figures/logo.svg").write_text("mine")
    report.save("card.md")
    Report(replace(report.record, sections=())).save("card.md")
    assert sorted(snapshot()) == ["card-figures", "card-figures/logo.svg", "card.md"]


def test_no_figure_s_address_needs_escaping(report):
    names = ("my card.md", "my-card.md", "소득.md", "지출.md")
    report.save(*names)
    links = {re.search(r"!\[.*?\]\((.+?)\)", Path(name).read_text(encoding="utf-8"))[1] for name in names}
    assert len(links) == 4
    assert all(Path(link).is_file() and "%" not in link for link in links)


def test_an_edited_figure_is_never_replaced(report):
    report.save("card.md")
    next(Path("card-figures").glob("*.svg")).write_text("retouched")
    before = snapshot()
    with pytest.raises(InputError, match="did not write it"):
        report.save("card.md")
    assert snapshot() == before


def test_saving_warns_about_missing_fonts(report, monkeypatch):
    monkeypatch.setattr(Renderer, "missing_fonts", lambda self: ["Install a font."])
    with pytest.warns(UserWarning, match="Install a font"):
        report.save("r.html")


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot catch the end of a process.")
@pytest.mark.parametrize(
    ("step", "after"), [("os.fsync", 2), ("Path.replace", 1), ("Path.replace", 3), ("Path.unlink", 1)]
)
def test_sigterm_leaves_all_or_none_and_still_ends_the_process(step, after):
    code = f"""
import os, signal
from pathlib import Path
from featreport.storage.staging import write_all

calls, step = [], {step}
def ending(*arguments):
    calls.append(step(*arguments))
    if len(calls) == {after}:
        signal.raise_signal(signal.SIGTERM)
{step} = ending
write_all(dict.fromkeys([Path("a"), Path("b")], b"new"))
"""
    for name in "ab":
        Path(name).write_bytes(b"old")
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGTERM
    assert snapshot() == dict.fromkeys("ab", b"new" if step == "Path.unlink" else b"old")


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot lock a folder.")
def test_two_runs_that_save_at_once_do_not_mix(report, monkeypatch):
    move, second = Path.replace, Report(replace(report.record, title="Second", sections=()))
    with ThreadPoolExecutor(1) as pool:
        started = []

        def let_the_other_run_in(path, target):
            move(path, target)
            if target.name == "r.json" and not started:
                started.append(pool.submit(second.save, "r.json", "r.md"))
                wait(started, timeout=1)

        monkeypatch.setattr(Path, "replace", let_the_other_run_in)
        report.save("r.json", "r.md")
        started[0].result()
    assert featreport.load("r.json").record.title == "Second"
    assert Path("r.md").read_text(encoding="utf-8").startswith("# Second")
    assert sorted(name for name, content in snapshot().items() if content) == ["r.json", "r.md"]
