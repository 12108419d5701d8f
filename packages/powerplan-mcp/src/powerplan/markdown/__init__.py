"""The syntax of a plan: markers, task lines, headings, and the blocks that they stand in."""
