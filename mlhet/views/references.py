"""The works that the reports' methods paragraphs cite, under the words by which they cite them."""

REFERENCES = {
    # Effect sizes and calibration
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or "
    "more correlated receiver operating characteristic curves. Biometrics 44:837.",
    # Heterogeneity
    "Schnack and Kahn 2016": "Schnack HG, Kahn RS (2016). Detecting neuroimaging biomarkers for psychiatric "
    "disorders: sample size matters. Frontiers in Psychiatry 7:50.",
    # Trials and their outcomes
    "Robins et al. 1994": "Robins JM, Rotnitzky A, Zhao LP (1994). Estimation of regression coefficients "
    "when some regressors are not always observed. Journal of the American Statistical Association 89:846.",
    "Rubin and van der Laan 2007": "Rubin D, van der Laan MJ (2007). A doubly robust censoring unbiased "
    "transformation. International Journal of Biostatistics 3(1):4.",
    # Treatment rules
    # Tests of markers
    "Zhou et al. 2021": "Zhou Y, Song PXK, Fu H (2021). Net benefit index: assessing the influence of a "
    "biomarker for individualized treatment rules. Biometrics.",
}


def cited_in(text: str) -> list[str]:
    return sorted(reference for citation, reference in REFERENCES.items() if citation in text)
