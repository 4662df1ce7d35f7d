"""From a log to its root cause and the fix. What the doctor knows is in rules.yml and build_rules.yml."""
