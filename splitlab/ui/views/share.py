"""The Share menu: a link, a project file and a report."""

import streamlit as st

from splitlab.output.report import to_report
from splitlab.results.analysis import Analysis
from splitlab.state.sharing import PARAMETER, to_project, to_token, token_with_files
from splitlab.ui import widgets


def share_menu(analysis: Analysis) -> None:
    menu = st.popover("Share", icon=":material/share:", key="share", on_change="rerun")
    if not menu.open:
        return
    with menu:
        workspace = analysis.workspace.in_use()
        token = to_token(workspace)
        if workspace.uploads:
            with_rows = token_with_files(workspace, analysis.files, analysis.limits)
            if with_rows and st.checkbox("Put the uploaded rows in the link"):
                token = with_rows
                st.caption("Anyone with this link can read the whole file.")
            else:
                st.caption(
                    "The link holds your settings, which name the file and some columns and categories, but no rows."
                    " It asks for the same file." + ("" if with_rows else " The rows are too many for a link.")
                )
        if len(token) > analysis.limits.link_characters:
            st.warning("These settings are too long for a link. Share the project file instead.")
        else:
            st.caption("A link to this view")
            st.code(f"{st.context.url or ''}?{PARAMETER}={token}", language=None, width=380)
        with st.container(horizontal=True):
            widgets.download(
                "Project file",
                "project.splitlab",
                lambda: to_project(analysis.workspace, analysis.files),
                help="The data and every setting. Open it on the Data page.",
            )
            widgets.download(
                "Report",
                "report.html",
                lambda: to_report(analysis),
                help="One HTML file about the model that is chosen on Predict. It opens offline, and prints on A4.",
            )
