"""The reviewer of `review_page` at Debian's Firefox, which Playwright cannot drive."""

import os
from contextlib import closing, contextmanager, suppress

from marionette_driver import By, Wait
from marionette_driver.errors import JavascriptException, NoSuchElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from review_page import ReviewPage
from running import background, free_port, program


@contextmanager
def firefox_page(url, profile):
    profile.mkdir()
    (profile / "user.js").write_text(f'user_pref("marionette.port", {(port := free_port())});')
    command = [program("WOUND_ROUNDS_FIREFOX", "firefox-esr", "firefox"), "--headless"]
    command += ["--marionette", "--no-remote", "--profile", profile]
    with background(command, profile / "log", env={**os.environ, "HOME": str(profile)}):
        driver = Marionette("127.0.0.1", port)
        driver.start_session(timeout=120)
        driver.set_window_rect(width=1366, height=850)
        with closing(FirefoxPage(driver, url)) as page:
            yield page


class FirefoxPage(ReviewPage):
    def __init__(self, driver, url):
        self.url, self.touch, self.errors, self._driver = url, False, [], driver

    def close(self):
        with suppress(OSError):
            self._driver.delete_session()

    def log_in(self, email, password):
        self._driver.navigate(f"{self.url}/review")
        self._driver.find_element(By.NAME, "email").send_keys(email)
        self._driver.find_element(By.NAME, "password").send_keys(password + Keys.ENTER)
        return self

    def evaluate(self, expression):
        return self._driver.execute_script(f"return {expression}", sandbox=None)

    def until(self, expression):
        loading = JavascriptException, NoSuchElementException
        Wait(self._driver, 45, 0.05, loading).until(lambda _: self.evaluate(expression))

    def type(self, keys):
        keyboard = self._driver.actions.sequence("key", "keys")
        keys = [getattr(Keys, key.upper()) if key[1:] else key for key in keys.split("+")]
        for key in keys:
            keyboard.key_down(key)
        for key in reversed(keys):
            keyboard.key_up(key)
        keyboard.perform()

    def trace(self, first, *others):
        mouse = self._driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*first).pointer_down()
        for point in others:
            mouse.pointer_move(*point)
        mouse.pointer_up().perform()
