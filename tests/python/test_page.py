"""The server's page, in headless Chromium."""

import os
import shutil
from pathlib import Path

from playwright.sync_api import expect, sync_playwright
from support import ENGLISH, GERMAN, DemoTest

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


class PageTest(DemoTest):
    @classmethod
    def setUpClass(cls):
        chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        driver = cls.enterClassContext(sync_playwright())
        cls.browser = driver.chromium.launch(executable_path=chromium, args=FLAGS)
        cls.addClassCleanup(cls.browser.close)
        expect.set_options(timeout=60_000)

    def open(self, server):
        self.page, self.faults, self.requests = self.browser.new_page(), [], []
        self.addCleanup(self.page.close)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("console", lambda message: self.faults.append(message.text))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(server.url)
        expect(self.page.locator("#direction")).to_have_text("German → English")
        return self.page.get_by_label("Text"), self.page.get_by_label("Translation")

    def test_a_correction_improves_the_next_translation(self):
        server = self.serve("model --learn")
        source, target = self.open(server)
        source.fill(GERMAN)
        expect(target).to_have_value(ENGLISH)
        self.page.locator("#source-words span", has_text="Buch").hover()
        expect(self.page.locator("#target-words .lit")).to_have_text("book")
        alternative = self.page.locator("#alternatives button").first
        alternative.click()
        expect(target).to_have_value(alternative.text_content())

        target.fill("Paul must read the novel.")
        self.page.get_by_role("button", name="Learn").click()
        expect(self.page.get_by_role("status")).to_contain_text("Learned")
        source.fill("Anna muss das Buch lesen.")
        expect(target).to_have_value("Anna must read the novel.")
        self.assertEqual(self.faults, [])
        self.assertTrue(all(url.startswith(server.url) for url in self.requests))

    def test_text_stays_text(self):
        source, target = self.open(self.serve())
        markup = "😀 <img src=x onerror=\"document.title='ran'\"> </textarea>"
        source.fill(f"{markup} {GERMAN}")
        expect(self.page.locator("#target-words")).to_contain_text("<img src=x")
        self.page.locator("#source-words span", has_text="Buch").hover()
        expect(self.page.locator("#target-words .lit")).to_have_text("book")
        expect(self.page.get_by_role("button", name="Learn")).to_be_disabled()
        self.assertEqual(
            (self.page.title(), self.page.locator("img").count(), self.faults), ("hiero", 0, [])
        )

    def test_it_asks_for_the_token(self):
        Path("token").write_text("secret")
        source, target = self.open(self.serve("model --token-file token"))
        source.fill(GERMAN)
        expect(self.page.get_by_role("status")).to_contain_text("API key")
        self.page.get_by_label("API key").fill("secret")
        expect(target).to_have_value(ENGLISH)

    def test_a_page_of_another_origin_cannot_teach(self):
        server, other = self.serve("model --learn"), self.serve()
        page = self.browser.new_page(bypass_csp=True)
        self.addCleanup(page.close)
        page.goto(other.url)
        send = "([url, fields]) => fetch(url, {method: 'POST', mode: 'no-cors', body: new URLSearchParams(fields)})"
        with page.expect_response("**/suggest") as response:
            page.evaluate(
                send,
                [
                    f"{server.url}/suggest",
                    {"q": GERMAN, "s": "Planted.", "source": "de", "target": "en"},
                ],
            )
        self.assertEqual((response.value.status, server.translate(GERMAN)), (403, ENGLISH))
