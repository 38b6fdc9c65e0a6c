"""A reviewer in Label Studio's own editor, with no review script."""

import re

from review_page import ReviewPage

ANNOTATION = "window.Htx?.annotationStore?.selected"


class StockPage(ReviewPage):
    def wait_for_photo(self, after="no such name"):
        """The task's data, once a photo is drawn whose task does not name `after`."""
        other = f"!JSON.stringify(Htx.task.dataObj).includes('{after}')"
        self.until(f"[...{ANNOTATION}?.names.values() ?? []].some(t => t.imageIsLoaded) && {other}")
        self.page.wait_for_timeout(700)
        return self.data

    def take_smart_tool(self):
        """As the header says."""
        if not self.evaluate("Htx.autoAnnotation"):
            self.page.get_by_text("Auto-Annotation", exact=True).click()
        tool = self.page.locator(".lsf-toolbar__group > .lsf-tool_smart")
        if "active" not in tool.get_attribute("class"):
            tool.click(position={"x": 9, "y": 9})

    def smart_box(self, box, label):
        """Drag a box. Returns the regions with which the backend answers."""
        if "selected" not in (
            chip := self.page.locator(".lsf-label", has_text=label).first
        ).get_attribute("class"):
            chip.click()
        self.take_smart_tool()
        with self.page.expect_response("**/interactive-annotating*") as answer:
            self.box(box)
        self.until("!Htx.awaitingSuggestions")
        return answer.value.json()["data"]["result"]

    def confirm_on_the_photo(self, wound):
        """With the tick under one suggestion, which leaves the box that was dragged."""
        x, y = self.on_screen((wound.x + wound.width / 2, wound.y + wound.height))
        self.page.mouse.click(x + 16, y + 26)

    def confirm(self):
        self.page.get_by_test_id("bottombar-accept-suggestions-button").click()

    def reject(self):
        self.page.get_by_test_id("bottombar-reject-suggestions-button").click()

    def submit(self):
        """Returns the annotation that was saved."""
        with self.page.expect_response("**/annotations?*") as saved:
            self.page.get_by_role("button", name=re.compile("^submit", re.IGNORECASE)).first.click()
        return saved.value.json()
