"""What a run decides, as functions of values. Nothing here starts a program or reads a clock."""
