from splitlab.ui.navigation import show_current_page

show_current_page()
