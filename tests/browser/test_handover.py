"""An analyst's whole way: hotel's earlier months to ten rules, a report, and next month's file."""

import io

import pandas as pd
from playwright.sync_api import expect


def test_from_upload_to_rules_a_report_and_a_drifted_file(visit, tutorials, tmp_path):
    hotel = pd.read_csv(tutorials / "Hotel Reservations.csv")
    is_latest = (hotel.arrival_year == 2018) & (hotel.arrival_month == 12)
    hotel[~is_latest].to_csv(tmp_path / "bookings.csv", index=False)
    hotel[is_latest].to_csv(tmp_path / "december.csv", index=False)

    user = visit().upload(tmp_path / "bookings.csv").click("Split by time")
    expect(user.sidebar).to_contain_text("tested from arrival_year 2018, arrival_month 9")
    user.go("Rules").press("Simplified set").type("Most rules", 10)
    n_rules, accuracy = (user.figure(name).locator("b").inner_text() for name in ("Rules", "Test accuracy"))
    assert 1 < int(n_rules) <= 10
    lines = user.page.locator(".rules tbody tr")
    expect(lines).to_have_count(int(n_rules) + 1)

    user.page.locator('.rules [data-key="test rows"]').click()
    expect(user.settle().page.locator(".rules [aria-sort=descending]")).to_have_count(1)
    lines.first.get_by_role("button").click()
    number, _, _, _, held_out, *_ = lines.first.locator("td").all_inner_texts()
    user.settle().page.get_by_test_id("stButtonGroup").get_by_text("Held out").click()
    expect(user.settle().main).to_contain_text(f"{held_out} rows under rule {number}")
    sheet = pd.read_excel(io.BytesIO(user.download("Download workbook")), engine="calamine")
    assert f"{sheet['Held out: rows'].max():,}" == held_out

    summary = user.click("Share").download("Report").decode().split("<h2>Method")[0]
    assert f"A list of {n_rules} rules is right on {accuracy} of" in summary
    assert "later than any that it had seen" in summary

    user.escape().go("Predict").tab("A file").upload(tmp_path / "december.csv", which=-1)
    expect(user.main.get_by_role("alert").filter(has_text="arrival_month")).to_contain_text("drift")
    scored = pd.read_csv(io.BytesIO(user.download("(CSV)")))
    assert len(scored) == is_latest.sum()
    assert {reason.split(": ")[-1] for reason in scored.reason} <= set(sheet.Sentence)
