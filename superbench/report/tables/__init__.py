"""Tables, from numbers to text in each format."""
