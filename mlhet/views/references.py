"""The works that the reports' methods paragraphs cite, under the words by which they cite them."""

REFERENCES = {
    # Effect sizes and calibration
    "Debray et al. 2017": "Debray TPA, Damen JAAG, Snell KIE, et al. (2017). A guide to systematic review "
    "and meta-analysis of prediction model performance. BMJ 356:i6460.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or "
    "more correlated receiver operating characteristic curves. Biometrics 44:837.",
    "Hartung and Knapp 2001": "Hartung J, Knapp G (2001). On tests of the overall treatment effect in "
    "meta-analysis with normally distributed responses. Statistics in Medicine 20:1771.",
    "Higgins et al. 2009": "Higgins JPT, Thompson SG, Spiegelhalter DJ (2009). A re-evaluation of "
    "random-effects meta-analysis. Journal of the Royal Statistical Society A 172:137.",
    "Newcombe 2006": "Newcombe RG (2006). Confidence intervals for an effect size measure based on the "
    "Mann-Whitney statistic. Part 2: asymptotic methods and evaluation. Statistics in Medicine 25:559.",
    "Obuchowski 1997": "Obuchowski NA (1997). Nonparametric analysis of clustered ROC curve data. "
    "Biometrics 53:567.",
    "Riley et al. 2021": "Riley RD, Debray TPA, Collins GS, et al. (2021). Minimum sample size for external "
    "validation of a clinical prediction model with a binary outcome. Statistics in Medicine 40:4230.",
    "Van Calster et al. 2016": "Van Calster B, Nieboer D, Vergouwe Y, et al. (2016). A calibration hierarchy "
    "for risk models was defined: from utopia to empirical data. Journal of Clinical Epidemiology 74:167.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for "
    "evaluating prediction models. Medical Decision Making 26:565.",
    "Blanche et al. 2013": "Blanche P, Dartigues JF, Jacqmin-Gadda H (2013). Estimating and comparing "
    "time-dependent areas under receiver operating characteristic curves for censored event times with "
    "competing risks. Statistics in Medicine 32:5381.",
    "Korn and Graubard 1998": "Korn EL, Graubard BI (1998). Confidence intervals for proportions with small "
    "expected number of positive counts estimated from survey data. Survey Methodology 24:193.",
    "McLernon et al. 2023": "McLernon DJ, Giardiello D, Van Calster B, et al. (2023). Assessing performance "
    "and clinical usefulness in prediction models with survival outcomes: practical guidance for Cox "
    "proportional hazards models. Annals of Internal Medicine 176:105.",
    "Uno et al. 2011": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ (2011). On the C-statistics for "
    "evaluating overall adequacy of risk prediction procedures with censored survival data. Statistics in "
    "Medicine 30:1105.",
    "Wolbers et al. 2014": "Wolbers M, Blanche P, Koller MT, Witteman JCM, Gerds TA (2014). Concordance for "
    "prognostic models with competing risks. Biostatistics 15:526.",
    "Zou and Donner 2008": "Zou GY, Donner A (2008). Construction of confidence limits about effect "
    "measures: a general approach. Statistics in Medicine 27:1693.",
    # Heterogeneity
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: "
    "a practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B "
    "57:289.",
    "Dluhoš et al. 2017": "Dluhoš P, Schwarz D, Cahn W, et al. (2017). Multi-center machine learning in "
    "imaging psychiatry: a meta-model approach. NeuroImage 155:10.",
    "Fieller 1954": "Fieller EC (1954). Some problems in interval estimation. Journal of the Royal "
    "Statistical Society B 16:175.",
    "van Klaveren et al. 2016": "van Klaveren D, Gönen M, Steyerberg EW, Vergouwe Y (2016). A new "
    "concordance measure for risk prediction models in external validation settings. Statistics in "
    "Medicine 35:4136.",
    "Schnack and Kahn 2016": "Schnack HG, Kahn RS (2016). Detecting neuroimaging biomarkers for psychiatric "
    "disorders: sample size matters. Frontiers in Psychiatry 7:50.",
    "Lee et al. 2012": "Lee SH, Yang J, Goddard ME, Visscher PM, Wray NR (2012). Estimation of pleiotropy "
    "between complex diseases using single-nucleotide polymorphism-derived genomic relationships and "
    "restricted maximum likelihood. Bioinformatics 28:2540.",
    "Schreck et al. 2019": "Schreck N, Piepho HP, Schlather M (2019). Best prediction of the additive "
    "genomic variance in random-effects models. Genetics 213:379.",
    "Viechtbauer and Cheung 2010": "Viechtbauer W, Cheung MWL (2010). Outlier and influence diagnostics for "
    "meta-analysis. Research Synthesis Methods 1:112.",
    "Yang et al. 2011": "Yang J, Lee SH, Goddard ME, Visscher PM (2011). GCTA: a tool for genome-wide "
    "complex trait analysis. American Journal of Human Genetics 88:76.",
    # Trials and their outcomes
    "Aalen and Johansen 1978": "Aalen OO, Johansen S (1978). An empirical transition matrix for "
    "non-homogeneous Markov chains based on censored observations. Scandinavian Journal of Statistics 5:141.",
    "Fisher et al. 2017": "Fisher DJ, Carpenter JR, Morris TP, Freeman SC, Tierney JF (2017). "
    "Meta-analytical methods to identify who benefits most from treatments: daft, deluded, or deft approach? "
    "BMJ 356:j573.",
    "Kent et al. 2020": "Kent DM, Paulus JK, van Klaveren D, et al. (2020). The Predictive Approaches to "
    "Treatment effect Heterogeneity (PATH) statement. Annals of Internal Medicine 172:35.",
    "Robins et al. 1994": "Robins JM, Rotnitzky A, Zhao LP (1994). Estimation of regression coefficients "
    "when some regressors are not always observed. Journal of the American Statistical Association 89:846.",
    "Rubin and van der Laan 2007": "Rubin D, van der Laan MJ (2007). A doubly robust censoring unbiased "
    "transformation. International Journal of Biostatistics 3(1):4.",
    # Treatment rules
    "Wang et al. 2020": "Wang G, Sarkar A, Carbonetto P, Stephens M (2020). A simple new approach to "
    "variable selection in regression, with application to genetic fine mapping. Journal of the Royal "
    "Statistical Society B 82:1273.",
    "Zhao et al. 2012": "Zhao Y, Zeng D, Rush AJ, Kosorok MR (2012). Estimating individualized treatment "
    "rules using outcome weighted learning. Journal of the American Statistical Association 107:1106.",
    "Zhou et al. 2023": "Zhou Z, Athey S, Wager S (2023). Offline multi-action policy learning: "
    "generalization and optimization. Operations Research 71:148.",
    # Tests of markers
    "Bogomolov and Heller 2013": "Bogomolov M, Heller R (2013). Discovering findings that replicate from a "
    "primary study of high dimension to a follow-up study. Journal of the American Statistical Association "
    "108:1480.",
    "Dasgupta et al. 2019": "Dasgupta S, Goldberg Y, Kosorok MR (2019). Feature elimination in kernel "
    "machines in moderately high dimensions. Annals of Statistics 47:497.",
    "Fan et al. 2016": "Fan A, Lu W, Song R (2016). Sequential advantage selection for optimal treatment "
    "regime. Annals of Applied Statistics 10:32.",
    "Zhou et al. 2021": "Zhou Y, Song PXK, Fu H (2021). Net benefit index: assessing the influence of a "
    "biomarker for individualized treatment rules. Biometrics.",
}


def cited_in(text: str) -> list[str]:
    return sorted(reference for citation, reference in REFERENCES.items() if citation in text)
