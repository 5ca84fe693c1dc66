"""What a run leaves behind: recordings, findings, and their files and views. Private."""
