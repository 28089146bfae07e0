"""From what the caller gives to something that can be traced, and the structure of its calls."""
