"""A page in the browser, read as a person would read it."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from tests.support import browser

_SHOWN = """return [...document.querySelectorAll(arguments[0])]
    .filter((one) => one.checkVisibility()).map((one) => {
        one.scrollIntoView();
        return one.innerText.trim().replace(/\\s+/g, " ") || one.textContent.trim();
    })"""
_SENT = """return [...document.querySelectorAll(".pane")].map((pane) => Object.fromEntries(
    [...pane.querySelectorAll("h4")]
        .map((one) => [one.textContent, one.nextSibling.textContent])))"""
# The least contrast between any text and what is behind it, as WCAG 2 defines it.
_CONTRAST = """const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
const light = (colours) => {
    for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((part) => part / 255)
        .map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const behind = (one) =>
    one ? [...behind(one.parentElement), getComputedStyle(one).backgroundColor] : [];
return [...document.querySelectorAll("body *:not(script, noscript)")]
    .filter((one) => [...one.childNodes].some((node) => node.nodeType == 3 && node.data.trim()))
    .map((one) => [light(behind(one)) / light([getComputedStyle(one).color]), one.outerHTML])
    .map(([ratio, html]) => [Math.max(ratio, 1 / ratio), html]).sort((a, b) => a[0] - b[0])[0]"""


class Page:
    def __init__(self, chromium, path, **screen):
        self.chromium = chromium
        browser.visit(chromium, path, **screen)

    def run(self, script, *arguments):
        return self.chromium.execute_script(script, *arguments)

    def find(self, selector):
        return self.chromium.find_element("css selector", selector)

    def shown(self, selector):
        """The text of each match that is neither hidden nor folded away."""
        return self.run(_SHOWN, selector)

    def on_first_screen(self, selector):
        bottom = "return scrollY + arguments[0].getBoundingClientRect().bottom <= innerHeight"
        return self.run(bottom, self.find(selector))

    def unfold(self):
        """Twice over, since evidence has folds of its own."""
        for _ in range(2):
            self.run("for (const one of document.querySelectorAll('details')) one.open = true")
            self.settle()

    def settle(self):
        """Wait for the events that a click or a key has queued."""
        self.chromium.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def click(self, *selectors):
        for selector in selectors:
            self.find(selector).click()
            self.settle()

    def sent(self):
        """Each pane of the open dialog, as its exact texts by heading."""
        return self.run(_SENT)

    def top_of(self, selector):
        return self.run("return arguments[0].getBoundingClientRect().top", self.find(selector))

    def press(self, *keys):
        ActionChains(self.chromium).send_keys(*keys).perform()
        self.settle()

    def tab_to(self, selector):
        for _ in range(30):
            ActionChains(self.chromium).send_keys(Keys.TAB).perform()
            if self.run("return document.activeElement.matches(arguments[0])", selector):
                return
        raise AssertionError(f"the Tab key does not reach {selector}")

    def search(self, words):
        self.find(".filter input").clear()
        self.find(".filter input").send_keys(words)

    def choose(self, option, menu=".filter select"):
        Select(self.find(menu)).select_by_visible_text(option)

    def least_contrast(self):
        return self.run(_CONTRAST)

    def overflows(self):
        """Whether the page, or any part of it, scrolls sideways or is cut off there."""
        parts = "[...document.querySelectorAll('html, .sheet, .votes, .scroll, .cells button')]"
        return self.run(f"return {parts}.some((one) => one.scrollWidth > one.clientWidth + 1)")

    def complaints(self):
        """Script errors, refusals by the page's policy, and whatever it fetched."""
        fetched = self.run("return performance.getEntriesByType('resource').map((one) => one.name)")
        return fetched + self.chromium.get_log("browser")
