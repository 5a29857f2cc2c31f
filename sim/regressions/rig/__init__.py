"""What the tests and their runner share."""
