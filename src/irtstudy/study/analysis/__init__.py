"""From stored fits to summaries, measures and tables."""
