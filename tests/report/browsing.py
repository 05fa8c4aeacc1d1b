def open_page(page, results, name):
    page.goto((results / "pages" / f"{name}.html").as_uri())


def find_variable(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")
