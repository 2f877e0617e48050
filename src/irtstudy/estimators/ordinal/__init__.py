"""Factor models of ordinal items, fitted from the tables of pairs of items."""
