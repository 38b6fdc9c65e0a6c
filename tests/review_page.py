"""A reviewer at a real browser: keys, mouse, and what the editor has on screen."""

from label_config.results import read_finding, read_wounds
from label_config.shapes import union

ANNOTATION = "window.Htx?.annotationStore?.selected"
IMAGE = f"{ANNOTATION}?.names.get('image')"
ARMED = f"{IMAGE}?.getToolsManager().findSelectedTool()?.dynamic"
DRAWING = f"{ANNOTATION}?.names.get('diagnosis') && {ANNOTATION}.names.get('box').isSelected"
LOADED = f"{IMAGE}?.imageIsLoaded && {ANNOTATION}.regions.every(r => r.isReady ?? true)"
WAITING = "document.body?.innerText.includes('No photo is waiting')"


class ReviewPage:
    def __init__(self, browser, url):
        self.url = url
        self.page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
        self.page.set_default_timeout(45_000)
        self.requests = []
        self.page.route("**/heidi-tips*", lambda route: route.abort())  # A stock server calls home.
        self.page.on("request", lambda request: self.requests.append(request.url))

    def log_in(self, email, password, link=None, start="/review"):
        self.page.goto(link or self.url + start)
        self.page.fill("input[name=email]", email)
        self.page.fill("input[name=password]", password)
        if link:
            self.page.select_option("select[name=how_find_us]", index=1)
        self.page.click("button[type=submit]")
        return self

    def wait_for_photo(self, other_than=None):
        """The task's data, once its photo is drawn."""
        self.page.wait_for_function(
            f"id => {LOADED} && ({ARMED} || {DRAWING}) && Htx.task.dataObj.proposal !== id",
            arg=other_than,
        )
        return self.data

    def wait_for_regions(self):
        """For a task that is not a round's own, where the script arms no tool."""
        self.page.wait_for_function(f"{LOADED} && {ANNOTATION}.regions.length")
        self.page.wait_for_timeout(700)

    def wait_until_idle(self):
        self.page.wait_for_function(WAITING)

    @property
    def data(self):
        return self.page.evaluate("({...Htx.task.dataObj, source: null})")

    @property
    def size(self):
        return tuple(self.page.evaluate(f"[{IMAGE}.naturalWidth, {IMAGE}.naturalHeight]"))

    def results(self):
        return self.page.evaluate(f"{ANNOTATION}.serializeAnnotation()")

    def finding(self):
        return read_finding(self.results(), self.size)

    def mask(self):
        return union((wound.mask for wound in read_wounds(self.results(), self.size)), self.size)

    def answer(self, key, look=0.7):
        """Look at the photo, press a key, and wait for the photo to go."""
        proposal = self.data["proposal"]
        self.page.wait_for_timeout(look * 1000)
        self.page.keyboard.press(key)
        gone = f"id => {WAITING} || (Htx?.task && Htx.task.dataObj.proposal !== id)"
        self.page.wait_for_function(gone.replace("Htx?", "window.Htx?"), arg=proposal)

    def press(self, key):
        self.page.keyboard.press(key)
        self.page.wait_for_timeout(300)

    def drag(self, start, end):
        self.page.mouse.move(*self._on_screen(start))
        self.page.mouse.down()
        self.page.mouse.move(*self._on_screen(end), steps=6)
        self.page.mouse.up()
        self.page.wait_for_timeout(300)

    def box(self, box):
        with self._model_answer():
            self.drag((box.x, box.y), (box.x + box.width, box.y + box.height))
        self._settle()

    def click(self, x, y):
        with self._model_answer():
            self.page.mouse.click(*self._on_screen((x, y)), delay=50)
        self._settle()

    def upload(self, project, path):
        self.page.goto(f"{self.url}/projects/{project}/data/import")
        with self.page.expect_response(lambda response: "file-uploads?ids" in response.url):
            self.page.set_input_files("input[type=file]", path)
        self.page.wait_for_timeout(500)
        with self.page.expect_response(lambda response: "reimport" in response.url):
            self.page.click("button[aria-label='Finish import']")

    def select(self, x, y):
        self.page.mouse.click(*self._on_screen((x, y)), delay=50)
        self.page.wait_for_timeout(400)

    def _model_answer(self):
        return self.page.expect_response(lambda response: "interactive" in response.url)

    def _settle(self):
        self.page.wait_for_function(f"!Htx.awaitingSuggestions && {LOADED}")
        self.page.wait_for_timeout(400)

    def _on_screen(self, point):
        width, height = self.size
        frame = self.page.locator(".konvajs-content").first.bounding_box()
        left, top, across, down = self.page.evaluate(
            "(i => [i.alignmentOffset.x, i.alignmentOffset.y, i.stageWidth, i.stageHeight])"
            f"({IMAGE})"
        )
        return (
            round(frame["x"] + left + point[0] * across / width),
            round(frame["y"] + top + point[1] * down / height),
        )
