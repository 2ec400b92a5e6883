"""The net benefit index test as it was published (Zhou, Song and Fu 2021)."""
