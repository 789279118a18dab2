"""Headless Chromium on a project's pages. Mark its tests slow.

    def test_x(project, browser):          # from browser import browser
        browser.become(Visitor(project).sign_up())
        browser.check_page("account")

With TENDER_SCREENSHOTS set to a folder, check_page leaves its pictures there.
"""

import os
import re
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from project import wait_until

DESKTOP, PHONE = (1200, 800), (360, 740)
FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
MIN_CONTRAST = 4.5  # WCAG's, for text of ordinary size

# The lowest contrast of any text with what lies behind it, that text, and the page's luminance.
CONTRAST = """
const canvas = document.createElement('canvas').getContext('2d', {willReadFrequently: true});
const luminance = colour => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(byte => byte / 255).map(
        c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const behind = node => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === 'rgba(0, 0, 0, 0)' ? behind(node.parentElement) : luminance(colour);
};
let worst = [21, ''];
for (const node of document.body.querySelectorAll('*')) {
    if (![...node.childNodes].some(child => child.nodeType === 3 && child.data.trim())) continue;
    const text = luminance(getComputedStyle(node).color), ground = behind(node);
    const contrast = Math.max(text / ground, ground / text);
    if (contrast < worst[0]) worst = [contrast, node.outerHTML.slice(0, 200)];
}
return [...worst, behind(document.body)];
"""

UNNAMED_CONTROLS = """
return [...document.querySelectorAll('a, button, select, input:not([type=hidden])')]
    .filter(node => !(node.ariaLabel || node.labels?.length ||
                      !node.matches('select') && node.textContent.trim()))
    .map(node => node.outerHTML);
"""


class Browser:
    """Paths are relative to the project's URL. `driver` is Selenium's."""

    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + (("--no-sandbox",) if os.geteuid() == 0 else ()):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)
        self.url = None
        self.emulate()

    def become(self, visitor):
        """Takes a Visitor's project, and its session if it has one."""
        self.url = visitor.project.url
        self.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
        if visitor.cookie:
            name, _, value = visitor.cookie.partition("=")
            self.driver.execute_cdp_cmd("Network.setCookie", {
                "name": name, "value": value, "url": self.url, "path": visitor.root})

    def emulate(self, size=DESKTOP, dark=False):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}]})

    def check_console(self):
        """Fails on any error or warning since the last check, such as a breach of the policy."""
        faults = [entry["message"] for entry in self.driver.get_log("browser")
                  if entry["level"] in ("SEVERE", "WARNING")]
        assert not faults, faults

    def open(self, path):
        self.driver.get(self.url + path)
        self.check_console()

    @property
    def path(self):
        return self.driver.current_url[len(self.url):]

    def run(self, script):
        return self.driver.execute_script(script)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def find_all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, selector):
        """Moves on by the Tab key alone, and checks that the focus shows."""
        target = self.find(selector)
        for _ in range(100):
            self.press(Keys.TAB)
            if self.driver.switch_to.active_element == target:
                assert target.value_of_css_property("outline-style") != "none"
                return
        raise AssertionError(f"Tab does not reach {selector}")

    def enter(self):
        """Presses Enter, and waits for the page that it leads to."""
        self.run("window.left = true")
        self.press(Keys.ENTER)
        wait_until(lambda: self.run("return !window.left && document.readyState === 'complete'"))
        self.check_console()

    def screenshot(self, name, size):
        if folder := os.environ.get("TENDER_SCREENSHOTS"):
            height = self.run("return document.documentElement.scrollHeight")
            self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
                "width": size[0], "height": height, "deviceScaleFactor": 1,
                "mobile": size == PHONE})
            Path(folder).mkdir(parents=True, exist_ok=True)
            self.driver.save_screenshot(f"{folder}/{name}.png")

    def check_page(self, path):
        """Opens it on a phone in the dark and then on a desktop in the light, where it stays.

        It must fit the width, be legible, name its controls, and leave the console clean."""
        for label, size, dark in (("phone", PHONE, True), ("desktop", DESKTOP, False)):
            self.emulate(size, dark)
            self.open(path)
            assert self.run("return document.documentElement.scrollWidth") <= size[0], path
            contrast, text, ground = self.run(CONTRAST)
            assert contrast >= MIN_CONTRAST, (path, text)
            assert (ground < 0.5) == dark
            self.screenshot(re.sub(r"\W+", "-", f"{path or 'front'}-{label}"), size)
        assert not self.run(UNNAMED_CONTROLS)
        self.check_console()


@pytest.fixture(scope="module")
def browser():
    made = Browser()
    yield made
    made.driver.quit()
