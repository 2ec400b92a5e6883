"""Does a biomarker improve who gets which treatment: OWL and the NBI (Zhou, Song & Fu 2021)."""
