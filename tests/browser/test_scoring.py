import csv

import pandas as pd
from playwright.sync_api import expect

from splitlab.state.samples import HOME


def test_scoring_the_sample_and_a_drifted_file(visit, tmp_path):
    user = visit().select("Sample", "Penguins").go("Predict").tab("A file")
    expect(user.main).to_contain_text("No column differs clearly")
    user.press("The whole sample")
    expect(user.main).to_contain_text("Predicted 344 rows")
    assert "Spread over several leaves" in user.download("Predictions (CSV)").decode()

    later = pd.read_csv(HOME / "data" / "penguins.csv").assign(island="Atlantis")
    later.to_csv(path := tmp_path / "later.csv", index=False)
    user.upload(path)
    expect(user.main).to_contain_text("has new categories in 100% of its values")
    user.click("Neighbours", "radio")
    rows = list(csv.DictReader(user.download("Predictions (CSV)").decode("utf-8-sig").splitlines()))
    assert len(rows) == len(later)
    assert rows[0]["reason"].startswith("Nearest training lines")
