from splitlab.ui import widgets
from splitlab.ui.views import predict, scored_file
from splitlab.ui.views.frame import page
from splitlab.ui.widgets import Tab

with page("predict", "Predict, and see why") as analysis:
    model, identity = predict.chosen_model(analysis)
    widgets.tabs(
        "predict tab",
        [
            Tab("row", "One row", lambda: predict.one_row(analysis, model)),
            Tab("file", "A file", lambda: scored_file.from_file(analysis, model, identity)),
        ],
    )
