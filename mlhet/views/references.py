"""The works that the reports' methods paragraphs cite, under the words by which they cite them."""

REFERENCES = {
    # Effect sizes and calibration
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or "
    "more correlated receiver operating characteristic curves. Biometrics 44:837.",
    # Heterogeneity
    "Schnack and Kahn 2016": "Schnack HG, Kahn RS (2016). Detecting neuroimaging biomarkers for psychiatric "
    "disorders: sample size matters. Frontiers in Psychiatry 7:50.",
    # Trials and their outcomes
    # Treatment rules
    # Tests of markers
    "Zhou et al. 2021": "Zhou Y, Song PXK, Fu H (2021). Net benefit index: assessing the influence of a "
    "biomarker for individualized treatment rules. Biometrics.",
}


def cited_in(text: str) -> list[str]:
    return sorted(reference for citation, reference in REFERENCES.items() if citation in text)
