"""A browser tab without JavaScript: it keeps a page, and a button sends only the controls of its own form."""

from html.parser import HTMLParser
from urllib.parse import urlencode


class Controls(HTMLParser):
    """Each control as its attributes, with `form` always set, and `value` as the page would send it."""

    def __init__(self, html):
        super().__init__()
        self.inputs, self.buttons, self.actions = [], [], {}
        self._form = self._open = self._verb = None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        control = {"form": self._form, "tag": tag, "text": ""} | dict(attrs)
        if tag == "form":
            self._form = control.get("id", len(self.actions))
            self.actions[self._form] = control.get("action")
        elif self._open and ("data-all" in control or control.get("class") == "unless-all"):
            self._verb = control.get("data-all", "")  # CSS shows the one for the decision that is chosen.
        elif tag == "option" and "selected" in control:
            self.inputs[-1]["value"] = control.get("value", "")
        elif tag in ("input", "select", "textarea", "button"):
            (self.buttons if tag == "button" else self.inputs).append(control)
            self._open = control if tag in ("textarea", "button") else None

    def handle_data(self, data):
        if self._verb is not None:
            self._open.setdefault("verbs", {}).setdefault(self._verb, data)
        elif self._open:
            self._open["text"] += data
            if self._open["tag"] == "textarea":
                self._open["value"] = self._open["text"].removeprefix("\n")

    def handle_endtag(self, tag):
        self._verb = None
        if tag == "form":
            self._form = None
        if tag in ("textarea", "button"):
            self._open = None


def is_sent(control):
    if "disabled" in control or control.get("type") == "submit":
        return False
    return "name" in control and (control.get("type") not in ("radio", "checkbox") or "checked" in control)


class Tab:
    def __init__(self, world, person, path):
        self.browser, self.path = world.browser(person), path
        self.reload()

    def reload(self):
        return self._show(self.browser.get(self.path))

    def _show(self, reply):
        self.status, self.text, self.controls = reply.status_code, reply.text, Controls(reply.text)
        return self

    def value(self, name):
        sent = (each for each in self.controls.inputs if is_sent(each) and each.get("type") != "hidden")
        return next((each.get("value", "") for each in sent if each["name"] == name), None)

    def fill(self, typed):
        for name, value in typed.items():
            found = [each for each in self.controls.inputs if each.get("name") == name]
            assert found, f"The page has no {name}."
            for control in found:
                if control.get("type") not in ("radio", "checkbox"):
                    control["value"] = str(value)
                elif control["value"] == str(value):
                    control["checked"] = None
                else:
                    control.pop("checked", None)
        return self

    def body(self, form):
        sent = (each for each in self.controls.inputs if each["form"] == form and is_sent(each))
        return [(each["name"], each.get("value", "")) for each in sent]

    def post(self, path, body):
        return self.browser.post(path, urlencode(body), "application/x-www-form-urlencoded", follow=True)

    def _words_on(self, button):
        chosen = {value for name, value in self.body(button["form"]) if name.rpartition("/")[2] == "type"}
        verb = button.get("verbs", {}).get(chosen.pop() if len(chosen) == 1 else "", "")
        return " ".join(f"{verb} {button['text']}".split())

    def press(self, words):
        button = next((each for each in self.controls.buttons if words in self._words_on(each)), None)
        assert button, f"The page has no button “{words}”."
        body = self.body(button["form"])
        if "name" in button:
            body.append((button["name"], button.get("value", "")))
        action = button.get("formaction") or self.controls.actions[button["form"]] or self.path
        return self._show(self.post(action, body))
