import gc
import io
import json
import re
from pathlib import Path

import pypdf
import pypdfium2
import pytest
from fontTools.ttLib import TTFont
from PIL import Image

import featreport
from featreport.record.blocks import Column, Heading, HeatMap, Node, Table, Text, Tree
from featreport.render import Renderer

from .sample_record import AWKWARD, every_block, pages, showing

EXAMPLE_THEME = Path(__file__).parents[2] / "examples" / "theme"


def test_the_pdf_is_an_archive_with_its_record_contents_and_bookmarks():
    record = every_block()
    pdf = Renderer(record).pdf()
    reader, texts = pypdf.PdfReader(io.BytesIO(pdf)), pages(pdf)
    assert json.loads(reader.attachments["featreport-record.json"][0]) == record.to_dict()
    assert (reader.xmp_metadata.pdfaid_part, reader.xmp_metadata.pdfaid_conformance) == ("3", "U")
    assert set(re.findall(rb"/Interpolate (\w+)", pdf)) == {b"false"}
    assert "Income alone predicts the target." in texts[0]
    assert all(
        f"Page {number} of {len(texts)}" in text and record.title in text for number, text in enumerate(texts, 1)
    )
    marks = {mark.title: reader.get_destination_page_number(mark) for mark in reader.outline if isinstance(mark, dict)}
    assert "This file carries" in texts[marks["A Provenance"]]
    assert f"Provenance{marks['A Provenance'] + 1}" in "".join(texts).replace(" ", "").replace(".", "")
    assert pages(Renderer(record).pdf()) == texts


def test_the_pdf_is_tagged_with_headings_tables_and_described_figures():
    def elements(element):
        if isinstance(element := element.get_object(), dict) and "/S" in element:
            yield element
            yield from (each for child in element["/K"] for each in elements(child))

    root = pypdf.PdfReader(io.BytesIO(Renderer(every_block()).pdf())).root_object
    found = list(elements(root["/StructTreeRoot"]["/K"][0]))
    assert {"/H1", "/H2", "/Table", "/TH", "/Figure"} <= {element["/S"] for element in found}
    assert all(element["/Alt"] for element in found if element["/S"] == "/Figure")
    assert gc.isenabled()


@pytest.mark.parametrize("size", [(3000, 200), (200, 3000)])
def test_a_large_logo_shrinks_into_its_corner(tmp_path, size):
    Image.new("RGB", size).save(tmp_path / "logo.png")
    (tmp_path / "theme.css").write_text(":root { --logo: url(logo.png) }")
    page = pypdfium2.PdfDocument(Renderer(showing(), tmp_path).pdf())[0]
    (logo,) = (each for each in page.get_objects() if isinstance(each, pypdfium2.PdfImage))
    left, bottom, right, top = logo.get_bounds()
    assert 400 < left < right < page.get_width() - 45
    assert top - bottom < 40
    assert (right - left) / (top - bottom) == pytest.approx(size[0] / size[1], rel=0.01)


def test_awkward_names_are_whole_and_korean_is_drawn_in_its_own_font():
    pdf = Renderer(every_block(AWKWARD)).pdf()
    text = "".join(pages(pdf)).replace(" ", "")
    assert all(name.replace(" ", "") in text for name in AWKWARD[:5])
    fonts = pypdf.PdfReader(io.BytesIO(pdf)).pages[0]["/Resources"]["/Font"].values()
    (korean,) = (font.get_object() for font in fonts if "Korean" in font.get_object()["/BaseFont"])
    embedded = korean["/DescendantFonts"][0]["/FontDescriptor"]["/FontFile2"].get_data()
    assert set(map(ord, "근속연수")) <= set(TTFont(io.BytesIO(embedded)).getBestCmap())


def test_a_pdf_with_a_letter_of_no_font_does_not_claim_to_be_an_archive(caplog, tmp_path):
    record = showing(Text("Of a private script: \U0010fff0"))
    (tmp_path / "r.pdf").write_bytes(Renderer(record).pdf())
    assert pypdf.PdfReader(tmp_path / "r.pdf").xmp_metadata is None
    assert featreport.load(tmp_path / "r.pdf").to_dict() == record.to_dict()
    assert ".notdef" in caplog.text
    caplog.clear()


def test_wide_and_long_tables_lose_nothing_and_repeat_their_heads():
    names = [f"class{place:02}" for place in range(45)]
    wide = Table("Wide", [Column(name, "count") for name in names[:30]], [range(100, 130)])
    long = Table("Long", [Column("Heading", "name")], [[f"row{place}"] for place in range(130)])
    texts = pages(Renderer(showing(wide, HeatMap("Map", ["a"], names, [[0.5] * 45]), long)).pdf())
    assert all(str(word) in "".join(texts) for word in [*names, *range(100, 130), "row129"])
    heads = [text.count("Heading") for text in texts if re.search(r"row\d", text)]
    assert len(heads) >= 3
    assert set(heads) == {1}


@pytest.mark.parametrize("filler", [34, 36, 38])
def test_a_heading_stays_with_its_table(filler):
    table = Table("Caption", [Column("A")], [[f"cell{place}"] for place in range(12)])
    texts = pages(Renderer(showing(*[Text("Filler")] * filler, Heading("Stranded"), table)).pdf())
    (page,) = (text for text in texts if "Stranded" in text)
    assert "cell1" in page


def test_the_example_theme_sets_the_paper_and_the_footer():
    pdf = Renderer(showing(), EXAMPLE_THEME).pdf()
    assert pypdfium2.PdfDocument(pdf)[0].get_size() == (612, 792)
    assert all("Example Bank · Model Risk" in text for text in pages(pdf))


def test_the_pdf_engine_opens_no_file(tmp_path, caplog):
    (tmp_path / "logo.svg").write_bytes((EXAMPLE_THEME / "logo.svg").read_bytes())
    (tmp_path / "title.html.j2").write_text(f'<img src="{(tmp_path / "logo.svg").as_uri()}">')
    Renderer(showing(), tmp_path).pdf()
    assert "Failed to load image" in caplog.text
    caplog.clear()


def test_trees_too_tall_or_deep_for_a_page_lose_nothing_silently():
    def tall(name, levels):
        return Node(f"{name}! " + "word " * 45, "", children=[tall(name + side, levels - 1) for side in "ab" if levels])

    deep = Node("level90", "")
    for level in range(89, 0, -1):
        deep = Node(f"level{level}", "", children=[deep])
    text = " ".join(pages(Renderer(showing(Tree("Tall", tall("n", 3)), Tree("Deep", deep))).pdf()))
    assert (len(re.findall(r"n[ab]*!", text)), text.count("word")) == (15, 15 * 45)
    assert ("level12" in text, "level13" in text, text.count("splits further")) == (True, False, 1)
