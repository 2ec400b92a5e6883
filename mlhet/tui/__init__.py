"""The Textual app. A pane is a form over a command: what it runs is the command line that it shows."""
