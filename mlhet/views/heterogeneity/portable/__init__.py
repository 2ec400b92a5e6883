"""The reports of `het fit`, `het apply` and `het pool`."""
