import streamlit as st

from engine import RuleSet
from engine.tree.models import TreeModel
from splitlab.output.tree_picture import interest_of
from splitlab.results.model_kinds.registry import setups_in_use
from splitlab.results.rule_table import rule_table, saved_rules
from splitlab.state.workspace import MODEL_FILE
from splitlab.ui import widgets
from splitlab.ui.views import rules, scores
from splitlab.ui.views.frame import page
from splitlab.ui.widgets import Tab

with page("rules", "Hand over a few rules") as analysis:
    bar = st.container(horizontal=True, vertical_alignment="center")
    with bar:
        source = rules.source_switch(analysis)
        rules.controls(analysis, is_set=source == "rules")
        st.space("stretch")
    loaded, views = analysis.loaded_model(), []
    if source == MODEL_FILE and isinstance(loaded, TreeModel | RuleSet):
        table = saved_rules(loaded, interest_of(analysis, loaded))
        st.caption("These are the model file's rules, with the counts of the rows that it was trained on.")
    else:
        setup = setups_in_use(analysis.workspace)[source]
        table = rule_table(analysis, setup)
        rules.figures(analysis, setup, table)
        views.append(Tab("rows", "Rows", lambda: rules.rows(analysis, table)))
    with bar:
        rules.downloads(table)
    rules.sentences(analysis, table)
    with st.container():
        scores.cautions(analysis)
    widgets.tabs("rules tab", [*views, Tab("export", "Export", lambda: rules.exports(table.listing.model))])
