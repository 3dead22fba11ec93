from playwright.sync_api import expect


def test_the_weather_tree_with_two_slips(visit):
    student = visit("practice")
    page = student.page
    question, verdict = page.locator(".st-key-practice-question"), page.locator(".st-key-practice-verdict")
    field = page.get_by_label("Your answer")

    def answer(text):
        expect(field).to_be_focused()
        expect(field).to_have_value("")
        page.keyboard.type(text)
        page.keyboard.press("Enter")

    def answer_rightly(first, texts):
        for number, text in enumerate(texts.split(), first):
            expect(question).to_contain_text(f"Question {number}.")
            answer(text)
        student.settle()

    answer("0.652")
    expect(verdict).to_contain_text("natural logarithms")
    answer_rightly(1, "0.940")
    answer("0.694")
    expect(verdict).to_contain_text("what remains after the split")
    answer_rightly(2, "0.247 .029 0,152 4.8% outlook sunny")
    student.open(page.url)
    answer_rightly(8, "0.971 0.571 0.971 0.02 humidity rainy 0.971 0.02 0.02 0.971 windy")
    expect(student.main).to_contain_text("Finished, in 18 answers")
    expect(page.locator(".splitlab-practice-tree")).to_contain_text("humidity = high → no")

    student.click("For a class")
    same, own = page.get_by_test_id("stPopoverBody").locator("code").all_inner_texts()
    assert "Gain of outlook at the root: 0.2467" in student.download("Key").decode()
    assert "0.2467" not in student.download("Sheet").decode()
    expect(visit(same).main).to_contain_text("Question 1.")
    other = visit(own)
    table = other.page.locator(".st-key-practice-table").inner_text()
    assert "soil" in table
    assert other.open(other.page.url).page.locator(".st-key-practice-table").inner_text() == table
