"""The screens that open over a pane."""
