"""What is known of each value: its type, its sizes as polynomials, and its elements."""
