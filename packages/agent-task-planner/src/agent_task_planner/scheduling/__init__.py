"""Who does which task when, so that the team finishes earliest."""
