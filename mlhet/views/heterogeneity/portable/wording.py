"""A saved model, as the reports of `het fit` and `het apply` describe it."""

from typing import Any

from mlhet.core.heterogeneity.portable.model import KINDS, SiteModel
from mlhet.views.text import counted


def trained_on(model: SiteModel) -> str:
    return (
        f"{KINDS[model.kind]} on {counted(len(model.features), 'feature')}"
        f"{', harmonised' * model.harmonise}, trained on {counted(sum(model.sizes), 'subject')} "
        f"at {counted(len(model.sites), 'site')}"
    )


def model_data(model: SiteModel) -> dict[str, Any]:
    return {
        "kind": model.kind,
        "n_features": len(model.features),
        "n_positive": model.sizes[0],
        "n_negative": model.sizes[1],
        "sites": [site.name for site in model.sites],
        "auc": model.held_out.auc,
        "new_site_range": model.held_out.new_site_range,
    }
