"""An index run. `run.py` lists its stages in order, and each has a module here."""
