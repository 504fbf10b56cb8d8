"""The HTML report, in headless Chromium. `cargo build --all-targets` must have run."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

REPOSITORY = Path(__file__).resolve().parents[2]
BUILT = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]
HOSTILE = [
    "</script><script>document.title = 'ran'</script>",
    "<!-- <script> & &amp; ]]>",
    "<img src=missing.png onerror=\"document.title = 'ran'\">",
    "שלום עולם (1)",
    "😀 $& \\ {{ title }} .*",
]
REFERENCES = ["the cat sat on the mat", "a dog ran in the park", "he has read the book"]
OLD = ["the cat sat on the mat", "one hound ran about", "he has read the novel"]
NEW = ["one cat lay there", "a dog ran in the park", "he has read the book"]


def setUpModule():
    """Builds the program, with the flags of scripts/test, so that it is never stale."""
    flags = ["--locked", "--workspace", "--all-targets", "--all-features"]
    subprocess.run(["cargo", "build", *flags], cwd=REPOSITORY, check=True)


def decoded(lines, source, rules):
    """What `hiero decode --format json` writes, with the same derivation for every line."""
    keys = ["span", "target", "children"]
    derivation = [dict(zip(keys, rule)) for rule in rules]
    return [
        json.dumps({"id": number, "source": source, "text": text, "derivation": derivation})
        for number, text in enumerate(lines)
    ]


class ReportTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        assert chromium, "install Chromium, or name it in CHROMIUM"
        driver = cls.enterClassContext(sync_playwright())
        cls.browser = driver.chromium.launch(executable_path=chromium, args=FLAGS)
        cls.addClassCleanup(cls.browser.close)
        expect.set_options(timeout=60_000)

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.report = self.folder / "report.html"
        self.page = self.browser.new_page(offline=True)
        self.addCleanup(self.page.close)
        self.faults, self.requests = [], set()
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("console", lambda message: self.faults.append(message.text))
        self.page.on("request", lambda request: self.requests.add(request.url))
        self.status = self.page.locator("#status")

    def tearDown(self):
        self.assertEqual(self.faults, [])
        self.assertEqual({url.split("#")[0] for url in self.requests}, {self.report.as_uri()})

    def compare(self, references, systems, *flags):
        """Opens the report of `systems`, which has each one's lines by its name."""
        for number, lines in enumerate([references, *systems.values()]):
            text = "".join(f"{line}\n" for line in lines)
            (self.folder / str(number)).write_text(text, encoding="utf-8")
        named = [f"{name}={number}" for number, name in enumerate(systems, 1)]
        call = [
            BUILT / "hiero",
            "compare",
            "--ref",
            "0",
            "--html",
            self.report,
            *named,
            *flags,
        ]
        subprocess.run([*call, "--samples", "50"], cwd=self.folder, check=True, capture_output=True)
        self.page.goto(self.report.as_uri())

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def choose(self, **choices):
        for name, label in choices.items():
            self.page.select_option(f"[name={name}]", label=label)

    def assert_lines(self, *numbers):
        self.assertEqual(self.texts("#list .number"), [f"#{number}" for number in numbers])

    def test_search_sort_and_filter(self):
        self.compare(REFERENCES, {"old": OLD, "new": NEW})
        self.assertIn("better than old on 2, level on 0 and worse on 1", self.texts("#tally")[0])
        self.choose(order="Largest gain")
        self.assert_lines(2, 3, 1)
        self.choose(metric="TER")
        self.assert_lines(2, 3, 1)
        self.choose(order="Largest loss")
        self.assert_lines(1, 3, 2)
        for query, numbers in [("#3", [3]), ("(.*", []), ("HOUND r", [2])]:
            self.page.fill("[name=query]", query)
            self.assert_lines(*numbers)
        self.assertEqual("".join(self.texts("#list mark")), "hound r")
        self.assertEqual(self.texts("#list .match"), ["ran", "a dog ran in the park"])
        self.choose(filter="Where they differ", rival="new")
        self.assert_lines()

    def test_the_keyboard_alone_is_enough(self):
        self.compare(REFERENCES * 15, {"old": OLD * 15, "new": NEW * 15})
        self.press("Tab", "Tab", "Tab", "Enter")
        expect(self.page.locator("#theme")).to_have_attribute("aria-pressed", "true")
        self.press("n", "n", "n", "p")
        expect(self.status).to_have_text("21–40 of 45")
        self.press("k")
        self.assertEqual(self.texts(":focus .number"), ["#20"])
        self.press("/", *"dog", "Tab", "Tab", "Tab", "Tab", "ArrowDown", "Shift+Tab")
        expect(self.status).to_have_text("1–15 of 15")
        expect(self.page.locator("[name=order]")).to_have_value("gain")
        self.press(*["Shift+Tab"] * 3, "Enter", "j")
        self.assertEqual(self.texts(":focus .number"), ["#5"])

    def test_a_derivation_lies_over_its_source_words(self):
        rules = [([0, 5], "he has read [X,1]", [[2, 4]]), ([2, 4], "the book", [])]
        new = decoded(NEW, "er hat das Buch gelesen", rules)
        self.compare(REFERENCES, {"old": OLD, "new": new})
        self.press("j", "d")
        self.assertEqual(self.texts(".rules .own"), ["er", "hat", "gelesen", "das", "Buch"])
        self.assertEqual(self.texts(".rules .said")[1:], ["he has readX₁", "the book"])
        gap = self.page.locator(".rules .gap").bounding_box()
        word = self.page.locator(".rules .own", has_text="das").bounding_box()
        self.assertTrue(gap["x"] == word["x"] and gap["y"] < word["y"])
        self.press("d")
        self.assertEqual(self.texts(".rules"), [])

    def test_hostile_text_stays_text(self):
        lines = [*HOSTILE, "bell\a and\u2028more \u202eback"]
        names = ["</script><!--", "<b>'\"שלום"]
        derived = decoded(lines, "<img>", [([0, 1], "<b>", [])])
        systems = dict(zip(names, [lines, derived]))
        self.compare(lines, systems, "--src", "0", "--title", HOSTILE[0])
        self.press("j", "d")
        self.assertEqual(self.page.title(), HOSTILE[0])
        self.assertEqual(self.texts("img, b"), [])
        self.assertEqual(self.texts(".scores .label"), names)
        shown = [*HOSTILE, "bellU+0007 andU+2028more U+202Eback"]
        self.assertEqual(self.texts("#list .text"), [line for line in shown for _ in range(4)])
        self.assertEqual(self.texts("#list .text:dir(rtl)"), [HOSTILE[3]] * 4)
        for number, line in enumerate(HOSTILE, 1):
            self.page.fill("[name=query]", line)
            self.assert_lines(number)
            self.assertEqual(self.texts("#list .match"), [line] * 2)

    def test_ten_thousand_sentences_keep_the_document_small(self):
        def numbered(lines):
            return [f"{lines[number % 3]} n{number}x" for number in range(10_000)]

        systems = {"old": numbered(OLD), "new": numbered(NEW)}
        self.compare(numbered(REFERENCES), systems, "--metric", "bleu")
        self.choose(order="Largest difference")
        self.press("n")
        expect(self.status).to_have_text("21–40 of 10,000")
        self.assertLess(self.page.locator("*").count(), 2_000)
        self.page.fill("[name=query]", "n9998x")
        self.assert_lines(9_999)

    def test_six_systems_need_no_sideways_scrolling(self):
        names = ["smt-pivot", "vanilla-pivot", "nmt", "zero-resource-smt", "hybrid"]
        systems = {name: 30 * [OLD, NEW][index % 2] for index, name in enumerate(names)}
        systems["vanilla"] = 30 * [f"{line} {'x ' * 20}" for line in OLD]
        self.compare(30 * REFERENCES, systems)
        overflowing = """[...document.querySelectorAll("html, .scroll")]
            .filter(element => element.scrollWidth > element.clientWidth)
            .map(element => element.textContent.slice(0, 99))"""
        for width in [820, 1024, 1130, 1280, 1920]:
            self.page.set_viewport_size({"width": width, "height": 800})
            self.assertEqual(self.page.evaluate(overflowing), [], width)

    def test_twelve_directions(self):
        self.report.write_bytes(subprocess.check_output(BUILT / "examples" / "experiment"))
        self.page.goto(self.report.as_uri())
        heading = self.page.locator(".direction:visible")
        self.assertEqual(len(self.texts(".overview tbody tr")), 10)
        self.press("[")
        expect(heading).to_have_text("it-fr")
        self.page.get_by_role("link", name="de-it").press("Enter")
        expect(heading).to_have_text("de-it")
        self.page.select_option("#direction", label="fr-de")
        self.page.reload()
        expect(heading).to_have_text("fr-de")
        self.assertTrue(self.texts("#list .reference .text")[0].startswith("der kleine hund"))
        self.choose(filter="Wrong language")
        expect(self.status).to_have_text("1–15 of 15")
        self.page.locator("#training .legend > *").first.focus()
        self.assertEqual(len(self.texts(".series.dimmed")), 10)
        self.page.set_viewport_size({"width": 380, "height": 800})
        self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 380)
