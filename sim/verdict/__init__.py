"""From a recording to a result: checking, timing, and which findings count."""
