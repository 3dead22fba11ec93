from splitlab.navigation import show_current_page

show_current_page()
