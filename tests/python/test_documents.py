"""`hiero translate` and `--bitext` with a real model. gettext and translate-toolkit are the judges."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

from support import ENGLISH, GERMAN, REPOSITORY, DemoTest
from translate.storage import pypo, tmx, xliff, xliff2

TEMPLATE = r"""#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: PACKAGE VERSION\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#, c-format
msgid "\n%s muss das \"Buch\" %d lesen.\nWir haben keine Zeit.\n"
msgstr ""

#, python-format
msgid "Paul muss das Buch lesen."
msgid_plural "Paul muss %(count)d Bücher lesen."
msgstr[0] ""
msgstr[1] ""
"""


class DocumentsTest(DemoTest):
    def translate(self, name, text, flags="--model model"):
        Path(name).write_text(text)
        self.hiero(f"translate {flags} {name} --out out-{name}")
        return Path(f"out-{name}")

    def test_a_template_becomes_a_catalog_that_gettext_accepts(self):
        out = self.translate("de.po", TEMPLATE)
        subprocess.run(
            ["msgfmt", "--check", "--use-fuzzy", "-o", "de.mo", out],
            check=True,
            capture_output=True,
        )
        _, message, plural = pypo.pofile(out.read_bytes()).units
        self.assertTrue(message.isfuzzy() and plural.isfuzzy())
        self.assertTrue(message.target.endswith(".\nWe have no time.\n"))
        self.assertEqual(plural.target.strings[0], ENGLISH)

    def test_learned_messages_come_back_whatever_their_numbers_of_forms_and_lines(self):
        messages = {
            "Ein Hund|%count% Hunde": "%count% pies|%count% psy|%count% psów",
            "Buch;Brief;": "Letter;Book;Reading;",
            "{n, plural, one {# Hund} other {# Hunde}}": "{n, plural, one {# pies} few {# psy} other {# psa}}",
            "{n, plural, other {# Tage}}": "{n, plural, one {# day} other {# days}}",
            "Anna hat {n, plural, other {# Briefe}} geschrieben.": "Anna penned {n, plural, other {# notes}}.",
            "Er trinkt Tee.\nSie liest.": "He sips as she browses.",
        }
        catalog, template = pypo.pofile(), pypo.pofile()
        for source, target in messages.items():
            catalog.addsourceunit(source).target = target
            template.addsourceunit(source)
        catalog.savefile("reviewed.po")
        self.hiero("learn --model model --bitext reviewed.po")
        out = self.translate("a.pot", bytes(template).decode())
        units = pypo.pofile.parsestring(out.read_bytes()).units[1:]
        self.assertEqual({unit.source: unit.target for unit in units}, messages)
        self.assertEqual(self.serve().translate(list(messages)), list(messages.values()))

    def test_xliff_is_filled_for_review_and_learned_once_reviewed(self):
        source = 'Paul muss <g id="1">das Buch</g> lesen.'
        unit = f'<trans-unit id="1"><source>{source}</source></trans-unit>'
        text = (
            '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
            f'<file original="a" source-language="de-DE" datatype="plaintext"><body>{unit}</body></file></xliff>'
        )
        out = self.translate("a.xlf", text)
        self.assertIn('>Paul must read <g id="1">the book</g>.</target>', out.read_text())
        self.assertTrue(xliff.xlifffile.parsestring(out.read_bytes()).units[0].isfuzzy())
        self.assertIn("1 fuzzy", self.hiero(f"learn --model model --bitext {out}", status=1).stderr)

        reviewed = 'Paul has <g id="1">a tome</g> to read!'
        target = f'</source><target state="final">{reviewed}</target>'
        Path("reviewed.xlf").write_text(text.replace("</source>", target))
        self.hiero("learn --model model --bitext reviewed.xlf")
        version_2 = (
            '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="de"><file id="f"><unit id="u">'
            '<segment><source>Paul muss <pc id="7">das Buch</pc> lesen.</source></segment></unit></file></xliff>'
        )
        out = self.translate("b.xlf", version_2)
        self.assertIn('<target>Paul has <pc id="7">a tome</pc> to read!</target>', out.read_text())
        self.assertTrue(xliff2.Xliff2File.parsestring(out.read_bytes()).units[0].isfuzzy())

    def test_subtitles_html_and_a_glossary(self):
        cues = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n2\n00:00:02,000 --> 00:00:03,000\n{}\n"
        out = self.translate("a.srt", cues.format("Paul muss das", "Buch lesen."))
        self.assertEqual(out.read_text(), cues.format("Paul must read", "the book."))
        Path("terms.tsv").write_text("Buch\t<b> & co\n")
        out = self.translate("a.html", f"<p>{GERMAN}</p>", "--model model --glossary terms.tsv")
        self.assertEqual(out.read_text(), f"<p>Paul must read the {escape('<b> & co')}.</p>")

    def test_a_transformer_translates_into_the_language_that_the_document_names(self):
        shutil.copytree(REPOSITORY / "tests/fixtures/nmt-1", "words")
        line = Path("words/dev.de").read_text().splitlines()[0]
        out = self.translate(
            "a.po",
            f'msgid ""\nmsgstr "Language: fr_CA\\n"\n\nmsgid "{line}"\nmsgstr ""\n',
            "--model words/model",
        )
        expected = self.hiero(
            "decode --model words/model --to fr words/dev.de"
        ).stdout.splitlines()[0]
        self.assertEqual(pypo.pofile(out.read_bytes()).units[1].target, expected)

    def test_neither_the_input_nor_an_earlier_output_is_lost(self):
        os.symlink("test.de", "link")
        for out in ["test.de", "link", "model/weights.txt"]:
            before = Path(out).read_bytes()
            self.hiero(f"translate --model model test.de --out {out}", status=1)
            self.assertEqual(Path(out).read_bytes(), before)
        Path("long.txt").write_text("Tee\n\n" + "Tee " * 20_001)
        before = Path("test.en").read_bytes()
        self.assertIn(
            "long.txt:3: ",
            self.hiero("translate --model model long.txt --out test.en", status=1).stderr,
        )
        self.assertEqual(Path("test.en").read_bytes(), before)

    def test_a_memory_trains_the_model_of_its_pairs_and_names_its_languages(self):
        memory = tmx.tmxfile(sourcelanguage="de-DE")
        for german, english in zip(
            *(Path(f"train.{code}").read_text().splitlines() for code in ["de", "en"])
        ):
            memory.addtranslation(german, "de-DE", english, "en-GB")
        memory.savefile("memory.tmx")
        self.hiero("train --bitext memory.tmx --no-rerank --out one")
        self.hiero(
            "train --src train.de --tgt train.en --from de-DE --to en-GB --no-rerank --out other"
        )
        self.assertEqual(Path("one/model.toml").read_text(), Path("other/model.toml").read_text())
        summary = self.hiero(
            "train --bitext memory.tmx --from en --no-rerank --json --out one"
        ).stdout
        self.assertEqual(json.loads(summary)["pairs"], 500)
        self.assertIn('to = "de-DE"', Path("one/model.toml").read_text())
