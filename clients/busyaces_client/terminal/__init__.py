"""The terminal client: playing, replaying and watching games.

`line_client` and `line_viewer` print plain lines. `screens` is the full-screen interface, and the
only part that imports Textual. The other modules serve both.
"""
