"""Word documents, written and read back by python-docx."""

import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from attnmt import Translator
from attnmt.documents import docx as docx_format
from attnmt.errors import UserError
from tests.documents.translators import backwards, read_by_model, shout, translated


def field(instruction, shown):
    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    return (
        f"{mark('begin')}<w:r><w:instrText>{instruction}</w:instrText></w:r>{mark('separate')}"
        f"{run(shown)}{mark('end')}"
    )


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def document(*paragraphs):
    made = docx.Document()
    for content in paragraphs:
        made.element.body.insert(-1, parse_xml(f"<w:p {nsdecls('w')}>{content}</w:p>"))
    made.add_table(1, 1).cell(0, 0).text = "una\tcelda"
    made.sections[0].header.paragraphs[0].text = "la cabecera"
    made.save(stream := io.BytesIO())
    return stream.getvalue()


def opened(data):
    return docx.Document(io.BytesIO(data))


@pytest.fixture(scope="module")
def sample():
    return document(
        run("Veo el co")
        + '<w:proofErr w:type="spellStart"/><w:bookmarkStart w:id="1" w:name="a"/>'
        + run("che ", '<w:lang w:val="es-ES"/>')
        + '<w:bookmarkEnd w:id="1"/>'
        + run("pequeño", "<w:b/>")
        + run("."),
        run("Ana vive en ") + f'<w:hyperlink w:anchor="a">{run("Lima", "<w:i/>")}</w:hyperlink>',
        run("ve ") + field("PAGE", "siete") + run(" y ") + field('HYPERLINK "a"', "mira"),
    )


def test_runs_are_joined_into_sentences(sample):
    assert read_by_model(sample, "a.docx") == [
        "Veo el coche pequeño.",
        "Ana vive en Lima",
        "ve y mira",
        "una celda",
        "la cabecera",
    ]


def test_paragraphs_tables_and_headers_change_and_other_parts_do_not(sample):
    data = translated(sample, "a.docx", shout)
    result = opened(data)
    texts = [paragraph.text for paragraph in result.paragraphs]
    assert texts == ["VEO EL COCHE PEQUEÑO.", "ANA VIVE EN LIMA", "VE siete Y MIRA"]
    assert result.tables[0].cell(0, 0).text == "UNA\tCELDA"
    assert result.sections[0].header.paragraphs[0].text == "LA CABECERA"
    before, after = (zipfile.ZipFile(io.BytesIO(each)) for each in (sample, data))
    assert before.namelist() == after.namelist()
    assert before.read("docProps/thumbnail.jpeg") == after.read("docProps/thumbnail.jpeg")


def test_a_translator_that_returns_its_input_changes_only_the_language(sample):
    body = opened(sample).element.xml.replace("es-ES", "en")
    assert opened(translated(sample, "a.docx")).element.xml == body


def test_fields_and_bookmarks_stay_whole_whatever_the_translator_does(sample):
    body = opened(translated(sample, "a.docx", backwards)).element
    assert body.xpath("//w:fldChar/@w:fldCharType") == ["begin", "separate", "end"] * 2
    assert body.xpath("//w:bookmarkStart/following-sibling::w:bookmarkEnd")


def test_bold_and_links_go_to_the_right_words(sample, tiny_model, tmp_path):
    (tmp_path / "a.docx").write_bytes(sample)
    first, second, _ = opened(Translator(tiny_model).translate_file(tmp_path / "a.docx")).paragraphs
    assert first.text == "I see the small car."
    assert [each.text for each in first.runs if each.bold] == ["small"]
    [link] = second.hyperlinks
    assert (second.text, link.text, link.runs[0].italic) == ("Ana lives in Lima", "Lima", True)


def test_a_damaged_or_huge_document_is_refused(sample, monkeypatch):
    with pytest.raises(UserError, match="damaged or cut-off"):
        translated(sample[:-100], "a.docx")
    with pytest.raises(UserError, match="not DOCX, but a PDF"):
        translated(b"%PDF-1.7", "a.docx")
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", "<document>\n<p></document>")
    with pytest.raises(UserError, match="word/document.xml, is not well-formed.*line 2"):
        translated(stream.getvalue(), "a.docx")
    monkeypatch.setattr(docx_format, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(UserError, match="unpacks to more than"):
        translated(sample, "a.docx")
