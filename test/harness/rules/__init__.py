"""The table of rules, and what executes its rows."""
