"""The request classes of desdeo-tools, or stand-ins of the same shape where it cannot be installed."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import pandas as pd

from desdeo_lemoo.core.scale import Scale

if TYPE_CHECKING or find_spec("desdeo_tools") is None:

    class BaseRequest:
        def __init__(self, request_type: str, interaction_priority: str, content: Any = None) -> None:
            self._request_type = request_type
            self.interaction_priority = interaction_priority
            self.request_id = None
            self.content = content
            self._response: Any = None

        @property
        def request_type(self) -> str:
            return self._request_type

        @property
        def response(self) -> Any:
            return self._response

    class ReferencePointPreference(BaseRequest):
        def __init__(self, dimensions_data: pd.DataFrame, message: str, preference_validator: Any) -> None:
            content = {"dimensions_data": dimensions_data, "message": message, "validator": preference_validator}
            super().__init__("reference_point_preference", "required", content)

    class SimplePlotRequest(BaseRequest):
        def __init__(self, data: pd.DataFrame, message: str, dimensions_data: pd.DataFrame) -> None:
            content = {"data": data, "dimensions_data": dimensions_data, "chart_title": None, "message": message}
            super().__init__("simple_plot", "no_interaction", content)

else:
    from desdeo_tools.interaction.request import BaseRequest, ReferencePointPreference, SimplePlotRequest

__all__ = ["BaseRequest", "ReferencePointPreference", "SimplePlotRequest", "dimensions_data"]


def dimensions_data(scale: Scale) -> pd.DataFrame:
    """The objectives as desdeo-tools' requests describe them."""
    rows = [scale.sign, scale.ideal, scale.nadir]
    return pd.DataFrame(rows, index=["minimize", "ideal", "nadir"], columns=list(scale.names))
