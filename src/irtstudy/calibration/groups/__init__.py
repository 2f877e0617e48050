"""Who belongs to which group, and what else is known of each person."""
