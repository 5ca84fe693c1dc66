"""The parts of the HTML page: its template, style and scripts, and the modules that lay out their data."""
