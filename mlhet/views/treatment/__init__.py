"""Reports of treatment rules and marker tests."""
