"""A reviewer at a real browser: keys, mouse or fingers, and what is drawn on screen."""

import re
import time

from label_config.labels import Finding
from label_config.shapes import Box, Region, draw_regions

SCREEN = "document.querySelector('.rounds #rounds')"
PROPOSAL = f"{SCREEN}?.dataset.proposal"
WAITING = "document.body?.innerText.includes('No photo is waiting')"
PHOTO = "document.querySelector('.lsf-image img')"
FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
LAPTOP, TABLET = {"width": 1366, "height": 768}, {"width": 820, "height": 1180}


def drawn_frames(path):
    """The rectangles of the path that the screen fills."""
    return [Box(*map(float, each)) for each in re.findall(r"M(\S+) (\S+?)h(.+?)v(.+?)h.+?z", path)]


class ReviewPage:
    def __init__(self, browser, url, touch=False, **options):
        self.url, self.touch = url, touch
        options = {"viewport": TABLET if touch else LAPTOP, **options}
        options["ignore_https_errors"] = url.startswith("https")  # From the tests' own authority.
        self.page = browser.new_context(has_touch=touch, **options).new_page()
        self.page.set_default_timeout(45_000)
        self.requests, self.errors = [], []
        self.page.route("**/heidi-tips*", lambda route: route.abort())  # A stock server calls home.
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or ""))
        self._fingers = self.page.context.new_cdp_session(self.page) if touch else None

    def log_in(self, email, password, link=None, start="/review"):
        self.page.goto(link or self.url + start)
        self.page.fill("input[name=email]", email)
        self.page.fill("input[name=password]", password)
        if link:
            self.page.select_option("select[name=how_find_us]", index=1)
        self.page.click("button[type=submit]")
        return self

    def evaluate(self, expression):
        return self.page.evaluate(expression)

    def until(self, expression):
        self.page.wait_for_function(expression)

    def type(self, keys):
        self.page.keyboard.press(keys)

    def trace(self, first, *others):
        """Press at a point of the window, and let go after the others."""
        if self.touch:
            return self.swipe(*([point] for point in (first, *others)))
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in others:
            self.page.mouse.move(*point, steps=2)
        return self.page.mouse.up()

    def swipe(self, *moments):
        """Each moment gives the place in the window of each finger."""
        kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
        for kind, fingers in zip(kinds, [*moments, []], strict=True):
            touches = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(fingers)]
            self._fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    def says(self, words):
        """Wait for words to show."""
        self.page.get_by_text(words).filter(visible=True).first.wait_for()

    def upload(self, project, path):
        """Through Label Studio's own import page."""
        self.page.goto(f"{self.url}/projects/{project}/data/import")
        with self.page.expect_response(lambda response: "file-uploads?ids" in response.url):
            self.page.set_input_files("input[type=file]", path)
        self.page.wait_for_timeout(500)
        with self.page.expect_response(lambda response: "reimport" in response.url):
            self.page.click("button[aria-label='Finish import']")

    def wait_for_photo(self):
        """The task's data, once its photo is drawn."""
        self.until(PROPOSAL)
        self._settle()
        return self.data

    def wait_until_idle(self):
        self.until(WAITING)

    @property
    def data(self):
        return self.evaluate("({...Htx.task.dataObj, source: null})")

    @property
    def size(self):
        return tuple(self.evaluate(f"[{PHOTO}.naturalWidth, {PHOTO}.naturalHeight]"))

    def text(self, part):
        return self.evaluate(f"document.querySelector('#rounds-{part}').textContent")

    def path(self, part="fill"):
        return self.evaluate(f"document.querySelector('#rounds-{part}').getAttribute('d')")

    def frame_of(self, selector):
        """Where the first such element that is laid out lies in the window, if any is."""
        frames = f"[...document.querySelectorAll('{selector}')].map(e => e.getBoundingClientRect())"
        frame = self.evaluate(
            f"{frames}.filter(f => f.width).map(f => [f.x, f.y, f.width, f.height])"
        )
        return Box(*frame[0]) if frame else None

    def is_on(self, mode):
        return self.evaluate(f"{SCREEN}.hasAttribute('data-{mode}')")

    def finding(self):
        return Finding.of(self.size, self.text("words") == "ulcer", drawn_frames(self.path()))

    def mask(self):
        return draw_regions((Region(box, 0) for box in drawn_frames(self.path())), self.size)

    def leave(self, action):
        """Look at the photo, do something, and wait for the photo to go."""
        proposal = self.data["proposal"]
        time.sleep(0.6)
        action()
        self.until(f"{WAITING} || !['{proposal}', '', undefined].includes({PROPOSAL})")

    def answer(self, key):
        self.leave(lambda: self.type(key))

    def press(self, key):
        self.type(key)
        self._settle()

    def push(self, name, settle=True):
        """Press one of the screen's buttons."""
        button = self.frame_of(f"#rounds button[name={name}]")
        self.trace((round(button.x + button.width / 2), round(button.y + button.height / 2)))
        if settle:
            self._settle()

    def drag(self, *points):
        self.trace(*map(self.on_screen, points))
        self._settle()

    def box(self, box):
        self.drag((box.x, box.y), (box.x + box.width, box.y + box.height))

    def click(self, x, y):
        self.drag((x, y))

    def on_screen(self, point):
        (width, height), frame = self.size, self.frame_of(".lsf-image img")
        return (
            round(frame.x + point[0] * frame.width / width),
            round(frame.y + point[1] * frame.height / height),
        )

    def _settle(self):
        self.evaluate(FRAMES)
        self.until("!document.querySelector('#rounds[data-busy]')")
