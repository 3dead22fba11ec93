from splitlab import widgets
from splitlab.views import predict
from splitlab.views.frame import page

with page("predict", "Predict, and see why") as lab:
    model, identity = predict.chosen_model(lab)
    widgets.tabs(
        "predict tab",
        {"One row": lambda: predict.one_row(lab, model), "A file": lambda: predict.from_file(lab, model, identity)},
    )
