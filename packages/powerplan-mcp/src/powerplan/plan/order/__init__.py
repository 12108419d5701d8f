"""The order of a plan's work, as its author wrote it.

`edges` is the one source of edges. It asks `outline` for the headings, `boxes` for what each box is, and
`prose_links` and `waves` for what the text says. `Order` in `solved` answers questions about the result.
"""
