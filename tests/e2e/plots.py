"""The figures behind a page's charts."""

import html
import json
import re


def plots(page):
    """In order, in the forms that assets/charts.js gives."""
    return [json.loads(html.unescape(plot)) for plot in re.findall('data-plot="(.*?)"', page.html)]
