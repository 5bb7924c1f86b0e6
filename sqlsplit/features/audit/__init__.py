"""The audit: what a split's train gives away about its scored rows."""
