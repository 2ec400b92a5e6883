"""The measures of a multi-site report in plain words, by the label that they have in its tables."""

SITES = {
    "Effect size kept elsewhere": (
        "What a model that was trained at one site keeps at the others, as a share of its effect size at "
        "home. It describes this model, whatever the cause of the loss.\n"
        "d elsewhere / d at home, with d = √2·Φ⁻¹(mean AUC)"
    ),
    "Shared pattern (f)": (
        "The share of the disease pattern that sites have in common: 1 is identical, 0 unrelated. It depends "
        "on the data alone. Noise and another mix of patients do not lower it.\n"
        "f = variance from the shared weights / (that + the variance from a site's own)"
    ),
    "p for one pattern": (
        "How often sites with one and the same pattern, at any strengths, would differ this much by chance.\n"
        "The likelihood ratio test of f = 1"
    ),
    "p for no signal": "How often the classes would differ this much if no feature carried any signal.",
    "At home": "The AUC of the site's own model on its own subjects, cross-validated.",
    "Elsewhere": "The mean AUC of the site's own model at the other sites.",
    "Sensitivity": "The share of the site's cases that lie above the threshold from training.",
    "Specificity": "The share of the site's controls that lie below the threshold from training.",
    "The site itself, cross-validated": "A model for each site, tested on that site's held-out subjects.",
    "All sites, cross-validated": "One model for all sites, tested on held-out subjects of the same sites.",
    "The other sites": (
        "Leave one site out: what to expect at a site that the model has not seen. Re-centred sets the "
        "threshold anew there.\nThe mean over sites, each weighted by 1 / (1/cases + 1/controls)"
    ),
    "Mean": (
        "The AUC at a site that the model has not seen. Its interval is about the mean of these sites; the "
        "rows above show how much single sites vary.\nEach site is weighted by 1 / (1/cases + 1/controls)"
    ),
    "New site": (
        "Where the true AUC of one more site should lie, 95 times in 100. It is wider than the mean's "
        "interval, and very wide with few sites.\n"
        "A random-effects prediction interval on the logit scale"
    ),
    "Case mix": (
        "The AUC that the site would have if a score meant the same everywhere. It is higher where "
        "patients vary more, whatever the model's merit.\n"
        "The model-based concordance"
    ),
    "As specified": "The model with the features that you chose, which may include the covariates.",
    "Covariates alone": "A logistic model of only the covariates. Above 0.5, the classes differ in them.",
    "Features, adjusted": (
        "The model without the covariates, comparing cases and controls who are alike in them. At 0.5 the "
        "features add nothing."
    ),
    "Gap in SDs": "The cases' mean less the controls', in SDs. Beyond about ±0.25 the classes are not "
    "matched.",
    "The other sites, not harmonised": "Leave one site out, on the features as they were given.",
    "Accuracy": "The mean of sensitivity and specificity, at the threshold from training.",
    "Re-centred": "The accuracy with the threshold set anew, midway between the test site's classes.",
    "AUC": "The chance that a random case scores above a random control of the same site.",
    "d": "The difference between the classes in SDs, adjusted for the covariates and averaged over the "
    "sites.",
    "Verdict": (
        "Shared: an effect, and no evidence that it varies. Differs: it varies between sites, which "
        "another mix of patients can cause too. Opposed: it has both signs. Unclear: no evidence of either."
    ),
}
