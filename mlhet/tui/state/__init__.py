"""What the app knows, apart from how it is drawn. Nothing here imports Textual."""
