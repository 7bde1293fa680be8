"""The experiment notebooks, installed as `csdi_nb.notebooks`."""
