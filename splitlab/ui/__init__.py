"""The visitor's state and the parts of pages: the only place with Streamlit's widgets."""
