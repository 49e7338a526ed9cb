"""Reading cudump's pages with Chromium."""

import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

from helpers import execute


class Page(HTMLParser):
    """The document that Chromium has built from a file."""

    def __init__(self, path):
        super().__init__()
        browser = shutil.which("chromium") or shutil.which("chromium-browser")
        if browser is None:
            pytest.skip("needs Chromium")
        self.elements, self.texts = [], []
        offline = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
        # The sandbox does not start as root, or in most containers.
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile", *offline]
        self.feed(execute(browser, *options, "--dump-dom", Path(path).resolve().as_uri()).stdout)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append((self.elements[-1][0] if self.elements else "", data))

    def text(self):
        return "".join(text for _, text in self.texts)
