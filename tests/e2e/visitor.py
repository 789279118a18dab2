"""Someone who uses a project's pages over plain HTTP, with a cookie and no browser."""

import contextlib
import html
import http.client
import re
import ssl
import urllib.parse
from dataclasses import dataclass
from html.parser import HTMLParser

PASSWORD = "correct horse"


def fetch(url, body=None, headers=None, ca=None):
    """(status, headers, text). It sends the path just as it is, and follows no redirect."""
    parts = urllib.parse.urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc) if parts.scheme == "http" else \
        http.client.HTTPSConnection(parts.netloc, context=ssl.create_default_context(cafile=ca))
    with contextlib.closing(connection):
        connection.request("GET" if body is None else "POST", url.split(parts.netloc)[1], body,
                           headers or {})
        reply = connection.getresponse()
        return reply.status, reply.headers, reply.read().decode()


class Forms(HTMLParser):
    """What a browser would post from each form if nothing were changed: {action: {name: value}}."""

    def __init__(self, text):
        super().__init__()
        self.forms, self.fields = {}, {}
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.fields = self.forms[given["action"]] = {}
        elif tag == "input" and ("checked" in given or given["type"] not in ("checkbox", "radio")):
            self.fields[given["name"]] = given.get("value", "on")


@dataclass
class Page:
    path: str
    status: int
    headers: http.client.HTTPMessage
    html: str

    @property
    def text(self):
        return html.unescape(re.sub(r"\s+", " ", re.sub(r"<[^>]*>", " ", self.html)))

    @property
    def forms(self):
        return Forms(self.html).forms

    def links(self, pattern):
        """The targets that match, in order."""
        targets = map(html.unescape, re.findall(r'<a [^>]*href="([^"]*)"', self.html))
        return [target for target in targets if re.fullmatch(pattern, target)]

    @property
    def next(self):
        """The path of a list's next page, or None."""
        link = re.search(r'rel="next" href="([^"]*)"', self.html)
        return link and html.unescape(link[1])


class Visitor:
    """Paths are relative to the project's URL. `address` is where on 127/8 requests come from."""

    def __init__(self, project, address="127.0.0.1"):
        self.project = project
        self.address = address
        self.root = urllib.parse.urlsplit(project.url).path
        self.cookie = self.email = None

    def request(self, path, body=None, headers=None):
        """One request, which is a POST if it has a body: a dict, or bytes."""
        connection = http.client.HTTPConnection("127.0.0.1", self.project.port, timeout=60,
                                                source_address=(self.address, 0))
        if isinstance(body, dict):
            body = urllib.parse.urlencode(body)
        connection.request("GET" if body is None else "POST", self.root + path, body,
                           {**({"Cookie": self.cookie} if self.cookie else {}), **(headers or {})})
        response = connection.getresponse()
        page = Page(path, response.status, response.headers, response.read().decode())
        connection.close()
        if cookie := page.headers["Set-Cookie"]:
            self.cookie = cookie.partition(";")[0]
        return page

    def follow(self, page):
        while page.status == 303:
            assert page.headers["Location"].startswith(self.root)
            page = self.request(page.headers["Location"][len(self.root):])
        return page

    def get(self, path):
        """Follows redirects."""
        return self.follow(self.request(path))

    def submit(self, path, action=None, **changes):
        """Opens a page and posts its form. A field that is None is left out, as if unticked."""
        action = action or path
        fields = {**self.get(path).forms[action], **changes}
        return self.follow(self.request(action, {k: v for k, v in fields.items() if v is not None}))

    def sign_in(self, email, password=PASSWORD):
        return self.submit("sign-in", email=email, password=password)

    def sign_up(self, name="Volunteer", admin=False):
        """Makes an account with PASSWORD, and sets .email, .id and .key. Returns the visitor."""
        self.email = self.project.unique("visitor") + "@example.org"
        page = self.submit("sign-up", name=name, email=self.email, new_password=PASSWORD)
        assert page.path == "account", page.text
        (self.id, self.key), = self.project.sql(
            f"UPDATE account SET admin = {admin} WHERE email = '{self.email}';"
            f"SELECT id, authenticator FROM account WHERE email = '{self.email}'")
        return self

    @property
    def signed_in(self):
        return self.request("account").status == 200
