"""What the tests share: running the kit as a user does, and real servers."""
