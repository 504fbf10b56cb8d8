"""The APIs of `hiero serve`, and the following of its models."""

import itertools
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

from libretranslatepy import LibreTranslateAPI
from support import ENGLISH, GERMAN, REPOSITORY, DemoTest, wait_until

TRAIN_REVERSE = "train --src train.en --tgt train.de --from en-US --to de --no-rerank --out en-de"


class LibreTranslateTest(DemoTest):
    def test_libretranslatepy_translates_through_it(self):
        Path("token").write_text("\ufeffsecret\r\n")
        client = LibreTranslateAPI(self.serve("model --token-file token").url, "secret")
        self.assertEqual(client.translate(GERMAN, "de", "en"), ENGLISH)
        self.assertEqual(client.languages()[0], {"code": "de", "name": "German", "targets": ["en"]})

    def test_lists_html_alternatives_and_white_space(self):
        server = self.serve()
        self.assertEqual(
            server.translate([f" {GERMAN}\r\n\n\t{GERMAN} ", ""]),
            [f" {ENGLISH}\r\n\n\t{ENGLISH} ", ""],
        )
        html = "<p>Paul muss <b>das Buch</b> lesen.</p><script>Buch</script>&lt;i&gt;"
        self.assertEqual(
            server.translate(html, format="html"),
            "<p>Paul must read <b>the book</b>.</p><script>Buch</script>&lt;i&gt;",
        )
        _, answer = server.post("/translate", q=[GERMAN], source="auto", alternatives=2)
        self.assertEqual(len({ENGLISH, *answer["alternatives"][0]}), 3)
        self.assertEqual(answer["detectedLanguage"][0]["language"], "de")
        fields = {"q": GERMAN, "source": "de", "target": "en"}
        parts = "".join(
            f'--x\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
            for name, value in fields.items()
        )
        answer = server.request(
            "POST",
            "/translate",
            parts + "--x--\r\n",
            {"Content-Type": "multipart/form-data; boundary=x"},
        )
        self.assertEqual(answer, (200, {"translatedText": ENGLISH}))

    def test_what_weblate_sends(self):
        server = self.serve()
        self.assertEqual(server.translate(["test"], source="en", target="de", api_key=""), ["test"])
        self.assertEqual(server.post("/translate", q=["Tea"], source="en", target="de")[0], 400)
        self.assertEqual(
            server.translate(["[X0X] muss das Buch lesen."]), ["[X0X] must read the book."]
        )

    def test_a_suggestion_is_learned_only_with_the_flag_and_is_not_logged(self):
        suggestion = {"q": "Paul liest das Buch.", "s": "Paul reads the novel."}
        self.assertEqual(self.serve().post("/suggest", **suggestion)[0], 403)
        server = self.serve("model --learn")
        self.assertEqual(
            server.request("GET", "/suggest?source=de&target=en&" + urlencode(suggestion))[0], 405
        )
        self.assertEqual(server.post("/suggest", **suggestion), (200, {"success": True}))
        self.assertEqual(server.translate(GERMAN), "Paul must read the novel.")
        self.assertEqual(server.stop(), 0)
        self.assertNotIn("Paul", server.log.read_text())
        self.assertEqual(self.serve().translate(GERMAN), "Paul must read the novel.")

    def test_a_correction_with_another_number_of_lines_comes_back(self):
        server, text = self.serve("model --learn"), "Er trinkt Tee.\nSie liest."
        for correction in ["He has tea as she reads.", "He sips.\nShe browses.", "Tea and books."]:
            self.assertEqual(server.post("/suggest", q=text, s=correction)[0], 200)
            self.assertEqual(server.translate(text), correction)
        self.assertEqual(server.post("/suggest", q="Tee Milch", s="tea milk")[0], 200)
        self.assertEqual(server.translate("Tee\nMilch"), "Tea\nMilk")

    def test_chinese_is_listed_and_chosen_by_its_script(self):
        for region in ["CN", "TW"]:
            Path("text").write_text(Path("train.en").read_text().replace("book", region.lower()))
            self.hiero(
                f"train --src train.de --tgt text --from de --to zh-{region} --no-rerank --out {region}"
            )
        server = self.serve("CN TW")
        self.assertEqual(
            server.request("GET", "/languages")[1][0]["targets"],
            ["zh-CN", "zh-Hans", "zh-Hant", "zh-TW"],
        )
        for target, word in [("zh-Hant", "tw"), ("zh-HK", "tw"), ("zh-Hans", "cn"), ("zh", "cn")]:
            self.assertIn(word, server.translate(GERMAN, target=target))
        self.assertEqual(self.serve("CN").post("/translate", q=GERMAN, target="zh-Hant")[0], 400)

    def test_languages_choose_the_model_and_its_terms(self):
        self.hiero(TRAIN_REVERSE)
        shutil.copytree(REPOSITORY / "tests/fixtures/nmt-1", "words")
        Path("terms.tsv").write_text("de\ten\nBuch\tnovel\n")
        server = self.serve("model en-de words/model --glossary terms.tsv")
        self.assertEqual(server.translate(GERMAN, source="de-AT"), "Paul must read the novel.")
        self.assertIn(
            "Buch", server.translate("Paul must read the novel.", source="en-US", target="de")
        )
        line = Path("words/dev.de").read_text().splitlines()[0]
        expected = self.hiero(
            "decode --model words/model --to fr words/dev.de"
        ).stdout.splitlines()[0]
        self.assertEqual(server.translate(line, target="fr"), expected)
        self.assertEqual(
            [it["code"] for it in server.request("GET", "/languages")[1]],
            ["de", "en", "en-US", "fr"],
        )
        Path("terms.tsv").write_text("Buch\tnovel\n")
        self.assertIn(
            "header", self.hiero("serve model en-de --glossary terms.tsv", status=1).stderr
        )


class OpusCatTest(DemoTest):
    def test_the_calls_of_the_three_plug_ins(self):
        server = self.serve("model --learn")
        languages = "tokenCode=0&srcLangCode=de&trgLangCode=en&modelTag="
        text, trados = urlencode({"input": GERMAN}), {"Content-Type": "application/json"}
        omegat = server.request("GET", f"/MTRestService/TranslateJson?{languages}&{text}")
        self.assertEqual(omegat[1]["translation"], ENGLISH)
        memoq = f"/MtRestService/TranslateJson?tokenCode=0&{text}&srcLangCode=ger-DE&trgLangCode=eng&modelTag=%22%22"
        self.assertEqual(server.request("GET", memoq), omegat)
        for body in [None, "{}", "anything"]:
            self.assertEqual(
                server.request(
                    "GET", f"/MtRestService/TranslateJson?{languages}&{text}", body, trados
                ),
                omegat,
            )

        pair = omegat[1]
        self.assertEqual("".join(pair["SegmentedTranslation"]).replace("▁", " ").strip(), ENGLISH)
        book = pair["SegmentedAlignmentSourceToTarget"][
            str(pair["SegmentedSourceSentence"].index("▁Buch"))
        ]
        self.assertEqual([pair["SegmentedTranslation"][index] for index in book], ["▁book"])

        def call(method, action, body=None):
            status, answer = server.request(
                method, f"/MtRestService/{action}?{languages}", body and json.dumps(body), trados
            )
            self.assertEqual(status, 200, answer)
            return answer

        self.assertEqual(call("GET", "ListSupportedLanguagePairs"), ["de-en"])
        self.assertEqual(call("GET", "GetLanguagePairModelTags"), [])
        self.assertIn("is available for de to en", call("GET", "CheckModelStatus"))
        call("POST", "PreOrderBatch", [GERMAN] * 50_000)
        tagged = " TAGPAIRSTART Paul TAGPAIREND  muss PLACEHOLDER das  TAGPAIRSTART Buch TAGPAIREND   PLACEHOLDER lesen PLACEHOLDER ."
        self.assertEqual(
            server.request(
                "GET", f"/MtRestService/TranslateJson?{languages}&{urlencode({'input': tagged})}"
            ),
            omegat,
        )
        call(
            "POST",
            "Customize",
            {
                "Input": [{"Source": "Tee PLACEHOLDER ", "Target": "a cuppa PLACEHOLDER "}],
                "Validation": [],
                "IncludeTagPairs": False,
            },
        )
        self.assertEqual(call("GET", "BatchTranslate", [GERMAN, "Tee"]), [ENGLISH, "a cuppa"])


class FollowingTest(DemoTest):
    def test_no_answer_fails_or_is_mixed_up_during_learning_and_a_retraining(self):
        server, is_done = self.serve("model --learn"), threading.Event()
        Path("new.en").write_text(Path("train.en").read_text().replace("book", "tome"))

        def client(number):
            for count in itertools.count():
                name = f"{{name{number}x{count}}}"
                self.assertIn(
                    server.translate(f"{name} muss das Buch lesen."),
                    [f"{name} must read the {it}." for it in ["book", "tome"]],
                )
                if number == 0 and count < 200:
                    self.assertEqual(
                        server.post("/suggest", q=f"Tee {count}", s=f"{count} teas")[0], 200
                    )
                if is_done.wait(0.02):
                    return min(count + 1, 200)

        with ThreadPoolExecutor(8) as pool:
            clients = [pool.submit(client, number) for number in range(8)]
            try:
                self.hiero("train --src train.de --tgt new.en --no-rerank --out model")
                wait_until(lambda: "tome" in server.translate(GERMAN))
            finally:
                is_done.set()
        # The new model has no record of its languages, and is served for those of the old one.
        self.assertEqual(server.post("/translate", q="Tee", target="fr")[0], 400)
        learned, *_ = [client.result() for client in clients]
        self.assertEqual(
            server.translate([f"Tee {it}" for it in range(learned)]),
            [f"{it} teas" for it in range(learned)],
        )

    def test_it_takes_in_other_programs_pairs_and_outlives_a_damaged_model(self):
        server = self.serve()
        Path("pair").write_text(f"{GERMAN} ||| Read it, Paul!")
        self.hiero("learn --model model --bitext pair")
        wait_until(lambda: server.translate(GERMAN) == "Read it, Paul!")
        Path("model/model.toml").write_text("damaged")
        wait_until(lambda: "as it was" in server.log.read_text())
        self.assertEqual(server.translate(GERMAN), "Read it, Paul!")
