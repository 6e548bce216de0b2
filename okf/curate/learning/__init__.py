"""Learning from transcripts and Git history. All that it can write is a plan."""
