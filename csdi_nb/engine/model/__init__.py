"""What `fit` and `load` return, and what each kind of model can do."""
