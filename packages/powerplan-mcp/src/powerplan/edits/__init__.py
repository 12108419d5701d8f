"""Working out a plan's next bytes. Nothing here touches a file."""
