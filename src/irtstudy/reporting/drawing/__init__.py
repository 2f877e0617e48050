"""What figures are built from: style, wording, sheets of panels and series."""
