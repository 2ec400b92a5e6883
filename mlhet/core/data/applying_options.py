"""The option that applying a saved rule and applying a saved model share."""

from typing import Annotated

from mlhet.core.data.options import Option

Extrapolate = Annotated[
    bool,
    Option(
        "Accept unusual values",
        "Go on where values look like other units than those fitted on. Check the units first.",
        rare=True,
    ),
]
