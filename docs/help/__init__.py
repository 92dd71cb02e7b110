"""The pages that F1 opens; `tools/make_help.py` writes them."""
