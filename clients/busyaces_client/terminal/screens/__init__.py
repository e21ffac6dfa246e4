"""The full-screen interface. Text from users or servers is never treated as markup.

A screen describes what to show as a `Scene`. `layout` and `table_painter` paint that on a `Canvas`,
and `TableWidget` displays it. Keys and clicks reach a screen through the `InputQueue`.
"""
