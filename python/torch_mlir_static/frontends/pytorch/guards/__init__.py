"""The guards that follow from a trace."""
