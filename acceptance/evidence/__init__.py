"""What a run leaves behind: the events, how they are written, and how they are read back."""
