"""A report on the screen: its blocks as titled panels, arranged to fill the room."""
