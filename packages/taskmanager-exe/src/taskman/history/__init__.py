"""Reading and searching earlier versions."""
