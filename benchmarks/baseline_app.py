"""The least that a Streamlit page with a control and a chart can cost."""

import plotly.graph_objects as go
import streamlit as st

k = st.slider("k: baseline", 1, 50, 3)
st.plotly_chart(
    go.Figure(go.Scatter(y=[value % k for value in range(50)], name="line")).update_layout(title=f"k = {k}")
)
