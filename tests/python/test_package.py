"""The Python package, as it is installed from its wheel."""

import json
import multiprocessing
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hiero
from support import ENGLISH, GERMAN, PATIENCE, REPOSITORY, DemoTest


def lines(name):
    return Path(name).read_text().splitlines()


class PackageTest(DemoTest):
    def test_the_manuals_example_runs(self):
        example = (REPOSITORY / "docs/python.md").read_text().split("```python")[1].split("```")[0]
        printed = subprocess.check_output([sys.executable, "-c", example], text=True).splitlines()
        self.assertIn(ENGLISH, printed[0])
        self.assertGreater(float(printed[-1]), 70)

    def test_it_translates_and_scores_as_the_commands_do(self):
        model, sources = hiero.Model("model"), lines("test.de") + lines("train.de")
        Path("all.de").write_text("\n".join(sources))
        decoded = self.hiero("decode --model model all.de").stdout.splitlines()
        self.assertEqual(model.translate(sources), decoded)
        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(list(pool.map(model.translate, sources)), decoded)
        self.assertEqual(model.translate([]), [])
        self.assertEqual(
            model.translate(f"{GERMAN}\t{GERMAN}\n" * 3000), f"{ENGLISH}\t{ENGLISH}\n" * 3000
        )

        Path("output").write_text("\n".join(decoded[:20]))
        for metric in ["bleu", "chrf", "ter"]:
            expected = self.hiero(f"score output --ref test.en --metric {metric} --json").stdout
            score = hiero.score(decoded[:20], [lines("test.en")], metric=metric)
            self.assertIn(json.dumps(score.signature), expected)
            self.assertIn(f"{score:.6f}"[:-2], expected)

    def test_it_aligns_as_the_command_does(self):
        expected = self.hiero("align --src train.de --tgt train.en --out -").stdout.splitlines()
        links = hiero.align(lines("train.de"), lines("train.en"))
        self.assertEqual([" ".join(f"{i}-{j}" for i, j in line) for line in links], expected)

    def test_lists_links_and_options(self):
        model = hiero.Model(Path("model"))
        best = model.nbest(GERMAN, 3)
        self.assertEqual((len(best), best[0].text), (3, ENGLISH))
        self.assertEqual(model.nbest([GERMAN], 3), [best])
        text = "Zoë muss das Buch lesen."
        explained = model.explain(text)
        pairs = [
            (text[slice(*one)], explained.text[slice(*other)]) for one, other in explained.links
        ]
        self.assertIn(("Buch", "book"), pairs)
        self.assertEqual(explained.unknown_words, [(0, 3)])
        columns = f"{GERMAN}\t{{n, plural, other {{{text}}}}}"
        explained = model.explain(columns)
        self.assertEqual(
            {explained.text, model.nbest(columns, 2)[0].text}, {model.translate(columns)}
        )
        self.assertEqual([columns[slice(*span)] for span in explained.unknown_words], ["Zoë"])
        Path("terms.tsv").write_text("Buch\tnovel\n")
        for glossary in [{"Buch": "novel"}, "terms.tsv", model.read_glossary("terms.tsv")]:
            self.assertEqual(
                model.translate(GERMAN, glossary=glossary), "Paul must read the novel."
            )
        Path("page.html").write_text(f"<p>{GERMAN}</p>")
        self.assertEqual(model.translate_document("page.html", "out.html").translated, 1)
        self.assertEqual(Path("out.html").read_text(), f"<p>{ENGLISH}</p>")

    def test_learning_is_stored_unless_asked_not_to_be(self):
        hiero.Model("model", store=False).learn(GERMAN, "Not stored.")
        model = hiero.Model("model")
        self.assertEqual(model.translate(GERMAN), ENGLISH)
        model.learn(GERMAN, "Stored.")
        self.assertEqual(pickle.loads(pickle.dumps(model)).translate(GERMAN), "Stored.")
        self.assertEqual(model.forget([GERMAN], ["Stored."]), 1)
        self.assertEqual(model.translate(GERMAN), ENGLISH)
        model.learn("Tee\tBrot\nMilch", "Chai\tNaan\nLassi")
        self.assertEqual(model.translate("Tee\tBrot\nMilch"), "Chai\tNaan\nLassi")

    def test_it_trains_and_translates_with_a_hybrid(self):
        shutil.copytree(REPOSITORY / "tests/fixtures/nmt-1", "words")
        stages = []
        with warnings.catch_warnings(action="ignore"):
            summary = hiero.train(
                "words/a.de",
                "words/a.en",
                dev_src="words/dev.de",
                dev_ref="words/dev.en",
                nmt="words/model",
                from_="de",
                to="en",
                pretokenized=True,
                iterations=1,
                out="hybrid",
                progress=stages.append,
            )
        self.assertIn("hybrid", stages)
        self.assertGreater(summary["pairs"], 0)
        decoded = self.hiero("decode --model hybrid words/dev.de").stdout.splitlines()
        self.assertEqual(hiero.Model("hybrid").translate(lines("words/dev.de")), decoded)
        transformer = hiero.Model("words/model")
        self.assertIn("fr", transformer.target_languages)
        self.assertTrue(transformer.translate(lines("words/dev.de")[0], to="fr"))

    def test_errors_are_ordinary_exceptions(self):
        model = hiero.Model("model")
        files = {"src": "train.de", "tgt": "train.en", "out": "new"}
        for exception, words, call in [
            (FileNotFoundError, "absent", lambda: hiero.Model("absent")),
            (FileNotFoundError, "absent", lambda: hiero.train(bitext="absent", out="new")),
            (FileNotFoundError, "absent", lambda: model.translate_document("test.de", "absent/a")),
            (ValueError, "test.en", lambda: hiero.train(**{**files, "tgt": "test.en"})),
            (ValueError, "views", lambda: hiero.train(**files, views=99)),
            (TypeError, "no_such", lambda: hiero.train(**files, no_such=1)),
            (ValueError, "index 1", lambda: model.translate(["a", "a " * 20_001])),
            (ValueError, "'fr'|\"fr\"", lambda: model.translate("a", to="fr")),
            (TypeError, "str", lambda: model.translate([1])),
            (ValueError, "empty", lambda: model.learn("a", "")),
            (ValueError, "also uses", lambda: model.translate_document("test.de", "./test.de")),
            (TypeError, "list", lambda: hiero.score(["a"], ["a"])),
            (ValueError, "1 hypotheses", lambda: hiero.score(["a"], [["a", "b"]])),
        ]:
            with self.subTest(words), self.assertRaisesRegex(exception, words):
                call()

    def test_other_threads_run_while_it_translates(self):
        model, started, ticks = hiero.Model("model"), threading.Event(), []
        sources = lines("test.de") * 200
        # With so long an interval, this thread gets the GIL only if the other gives it up.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(PATIENCE)

        def translate():
            started.set()
            model.translate(sources)
            ticks.append("translated")

        thread = threading.Thread(target=translate)
        thread.start()
        started.wait()
        ticks.append("ran")
        thread.join()
        self.assertEqual(ticks, ["ran", "translated"])

    def test_a_model_works_after_a_fork(self):
        model, context = hiero.Model("model"), multiprocessing.get_context("fork")
        model.learn("Tee", "tea")
        results = context.Queue()

        def work():
            model.learn("Brot", "bread")
            results.put(model.translate([GERMAN, "Brot"]))

        child = context.Process(target=work, daemon=True)
        with warnings.catch_warnings(action="ignore"):
            child.start()
        self.assertEqual(results.get(timeout=PATIENCE), [ENGLISH, "bread"])

    def test_ctrl_c_stops_a_training_and_keeps_the_earlier_model(self):
        script = (
            "import hiero, signal, time\n"
            # As in a terminal. A shell's background job inherits a SIGINT that is ignored.
            "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            "wait = lambda stage: (print(stage, flush=True), time.sleep(999))\n"
            "hiero.train('train.en', 'train.de', iterations=100, out='model', progress=wait)"
        )
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", script], **options) as process:
            try:
                process.stdout.readline()
                process.send_signal(signal.SIGINT)
                # The pipes end only when the training's own process has ended too.
                self.assertIn("KeyboardInterrupt", process.communicate(timeout=PATIENCE)[1])
            finally:
                process.kill()
        self.assertEqual(hiero.Model("model").translate(GERMAN), ENGLISH)

    def test_the_command_has_its_own_name_and_exit_statuses(self):
        self.assertEqual(self.hiero("--version").stdout, f"hiero {hiero.__version__}\n")
        self.assertIn("Usage: hiero decode", self.hiero("decode --no-such", status=2).stderr)
        self.assertIn("absent", self.hiero("decode --model absent", status=1).stderr)
        self.assertTrue((Path(hiero.__file__).parent / "_native.pyi").exists())
