"""A performance report, and its views: text, Markdown, HTML and the vendor profiler's files."""
