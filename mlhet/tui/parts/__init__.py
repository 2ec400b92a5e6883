"""What a pane holds: its settings, its questions, its ways of saving, and what runs its command."""
