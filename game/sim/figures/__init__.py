"""What trains and passengers have done, counted for analytics. It steers nothing, and is not hashed."""
