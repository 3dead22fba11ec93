"""The kinds of model. The pages, Compare, the report and the command line learn of them only here.

`registry` lists them, `kind` says what each can be asked, and `trees` and `neighbours` hold what a family shares.
"""
