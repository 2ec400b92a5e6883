"""The measured tables of docs/methods/heterogeneity.md."""
