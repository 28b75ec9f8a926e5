"""Seeds and replay lines for `check`."""
