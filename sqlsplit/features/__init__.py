"""What is built on a split. Each is SQL and a short binding, loaded when it is called."""
