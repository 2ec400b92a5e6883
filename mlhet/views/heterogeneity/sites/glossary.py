"""The measures of a multi-site report in plain words, by the label that they have in its tables."""

SITES = {
    "f among these sites": (
        "The share of the disease pattern that these sites have in common: 1 is identical, 0 unrelated. "
        "Sampling noise, which would pull it towards 0, is taken out.\n"
        "f = mean product of two sites' patterns / mean squared length of one, less its noise"
    ),
    "f in the population of sites": (
        "The same f, with an interval that treats these sites as a sample of all possible ones.\n"
        "A jackknife that leaves out each site in turn"
    ),
    "Mean cosine, whatever the strengths": (
        "f also falls when sites share a pattern at different strengths. This compares directions alone.\n"
        "cosine = product of two patterns / the product of their noise-corrected lengths"
    ),
    "d within one site": (
        "The effect size that perfect weights would reach within one site.\nAccuracy = Φ(d / 2)"
    ),
    "p for identical sites": (
        "How often sites with one and the same pattern would differ this much by chance.\nThe test of f = 1"
    ),
    "p for no signal at any site": (
        "How often the classes would differ this much if no feature carried any signal.\nThe test of d = 0"
    ),
    "Signal over noise": (
        "How clearly the sites' patterns stand out. Below 3 the data cannot tell f, and only its interval "
        "is given.\nMean squared length of a pattern / its standard error under no signal"
    ),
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
    "Less case mix": "The AUC less that of the site's case mix. Well below 0, the model fits this site "
    "badly.",
    "These sites": "f among the sites in the table: 1 is identical patterns, 0 unrelated ones.",
    "Population": "The same f, with an interval that treats these sites as a sample of all possible ones.",
    "means": "Patterns as differences in means, in common units: right if a wider spread is only more noise.",
    "scaled means": "Differences in means in each site's own SDs: right if a wider spread is a scanner's "
    "gain.",
    "weights": "Patterns as logistic weights: right if a wider spread is a wider mix of patients.",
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
    "Forecast": "What the planner's equation gives for so many training sites of this size.",
    "Strength": "The squared length of the site's pattern, less what noise adds: near its d², and it can "
    "be below 0.",
    "AUC": "The chance that a random case scores above a random control of the same site.",
    "d": "The difference between the classes in SDs, adjusted for the covariates and averaged over the "
    "sites.",
    "Verdict": (
        "Shared: an effect, and no evidence that it varies. Differs: it varies between sites. Opposed: it "
        "has both signs. Unclear: no evidence of either."
    ),
}
