"""Where the month is heading: learn about hourly, look ahead on every poll."""

from dashboard.core.forecast.curves import curve
from dashboard.core.forecast.history import LOOKBACK, Point
from dashboard.core.forecast.outlook import Outlook, Projection, look_ahead
from dashboard.core.forecast.prices import learn_prices
from dashboard.core.forecast.rhythm import Rhythm, learn
from dashboard.core.forecast.sentences import cap_advice, sentence
from dashboard.core.forecast.spend import SpendProjection
from dashboard.core.forecast.surges import SURGE_FACTOR, is_surging

__all__ = [
    "LOOKBACK",
    "SURGE_FACTOR",
    "Outlook",
    "Point",
    "Projection",
    "Rhythm",
    "SpendProjection",
    "cap_advice",
    "curve",
    "is_surging",
    "learn",
    "learn_prices",
    "look_ahead",
    "sentence",
]
