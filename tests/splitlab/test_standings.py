"""Compare's table fills in while the models are validated."""

import re

from splitlab.results.cache import forget
from splitlab.state.samples import sample_workspace
from splitlab.ui.session import Session
from splitlab.ui.views.compare import standings
from tests.splitlab.test_pages import started


def test_every_row_keeps_its_place_while_the_figures_arrive(monkeypatch):
    drawn, table = [], standings._table
    monkeypatch.setattr(standings, "_table", lambda *arguments: drawn.append(table(*arguments)) or drawn[-1])
    forget()
    app = started(Session(sample_workspace("iris"))).switch_page("pages/compare.py").run()
    (names,) = {tuple(re.findall(r"<tr[^>]*><td>([^<]+)", html)) for html in drawn}
    filled = [html.count(" ms<") for html in drawn]
    assert list(dict.fromkeys(filled)) == list(range(1, len(names) + 1))
    drawn.clear()
    app.run()
    assert len(drawn) == 1
