"""A control for each setting that a kind of model lists."""

from typing import Any

import streamlit as st

from splitlab.results.model_kinds.kind import Setting
from splitlab.state.workspace import value_at
from splitlab.ui import widgets
from splitlab.ui.session import session


def control(setting: Setting, **options: Any) -> None:
    domain = setting.domain
    widget: Any
    if setting.needs:
        options["disabled"] = not value_at(session().workspace, setting.needs)
    if setting.choices:
        widget = widgets.switch if setting.is_prominent else st.selectbox
        options |= {"options": list(setting.choices), "format_func": setting.choices.get}
    elif domain.type is bool:
        widget = st.toggle
    else:
        widget = st.number_input
        options |= {"min_value": domain.least, "max_value": domain.most, "step": setting.step}
        if domain.type is float:
            options["format"] = "%g"
        if domain.is_optional:
            options |= {"value": None, "placeholder": "no limit"}
    widgets.setting(widget, setting.label, setting.path, **options)
