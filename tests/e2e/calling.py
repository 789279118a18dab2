"""Makes the XML calls as a client or an account manager does."""

import urllib.parse
import xml.etree.ElementTree as ET

from simhost import md5
from visitor import PASSWORD, Visitor


def passwd_hash(email, password=PASSWORD):
    return md5(password + email.lower())


def call(project, name, /, address="127.0.0.1", post=False, **values):
    """The root element of the answer. `address` is where on 127/8 the request comes from."""
    query = urllib.parse.urlencode(values)
    visitor = Visitor(project, address)
    page = visitor.request(f"{name}.php", query) if post else visitor.request(f"{name}.php?{query}")
    assert (page.status, page.headers.get_content_type()) == (200, "text/xml"), page.html
    return ET.fromstring(page.html)


def number(answer):
    """The error number, or 0 for a success."""
    return int(answer.findtext("error_num", 0))


def create(project, email, password=PASSWORD, **values):
    return call(project, "create_account", **{
        "email_addr": email, "passwd_hash": passwd_hash(email, password), "user_name": "Ann",
        **values})


def look_up(project, email, password=PASSWORD, **values):
    return call(project, "lookup_account", email_addr=email,
                passwd_hash=passwd_hash(email, password), **values)


class Member:
    """An account with PASSWORD, made as BOINC Manager makes it."""

    def __init__(self, project, **values):
        self.project = project
        self.email = project.unique("member") + "@example.org"
        self.key = create(project, self.email, **values).findtext("authenticator")
        self.id = self.info().findtext("id")

    def info(self):
        return call(self.project, "am_get_info", account_key=self.key)

    def set(self, **values):
        return call(self.project, "am_set_info", post=True, account_key=self.key, **values)

    def column(self, name):
        return self.project.sql(f"SELECT {name} FROM account WHERE id = {self.id}")[0][0]

    def feed(self, token=None):
        return call(self.project, "notices", userid=self.id,
                    auth=self.column("feed_token") if token is None else token)
