"""The one reader of responses, from files as users save them and from tables in memory."""
