from ninja import NinjaAPI

from dashboard.api import events
from dashboard.api.auth import read_token

api = NinjaAPI(title="Quotaboard", version="1", auth=read_token, urls_namespace="api")
api.add_router("", events.router)
