"""Steps on a review's page that the browser tests share."""


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def open_menu(page, name):
    page.locator(".menu > summary", has_text=name).click()


def release(page):
    open_menu(page, "More")
    press(page, "Release")
    page.wait_for_url("**/queue/**")


def start_escalating(page):
    open_menu(page, "More")
    page.get_by_text("Escalate", exact=True).click()
