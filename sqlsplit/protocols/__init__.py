"""The protocols. Each is a signature here and a template of the same name in sql/protocols/."""
