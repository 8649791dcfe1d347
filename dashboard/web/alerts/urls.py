from django.urls import path

from dashboard.web.alerts import channels, listing, muting, rules, silences

urlpatterns = [
    path("alerts/", listing.alerts, name="alerts"),
    path("alerts/<int:pk>/", listing.alert, name="alert"),
    path("alerts/acknowledge/", muting.acknowledge, name="acknowledge"),
    path("alerts/<int:pk>/snooze/", muting.snooze, name="snooze"),
    path("alerts/<int:pk>/unmute/", muting.unmute, name="unmute"),
    path("silences/", silences.silences, name="silences"),
    path("silences/new/", silences.add, name="add_silence"),
    path("silences/<int:pk>/end/", silences.end, name="end_silence"),
    path("rules/", rules.rules, name="rules"),
    path("rules/save/", rules.save, name="save_rules"),
    path("rules/<int:pk>/reset/", rules.reset, name="reset_rule"),
    path("channels/", channels.channels, name="channels"),
    path("channels/new/", channels.add, name="add_channel"),
    path("channels/<int:pk>/", channels.edit, name="channel"),
    path("channels/<int:pk>/test/", channels.test, name="test_channel"),
    path("channels/<int:pk>/resend/", channels.resend, name="resend_channel"),
    path("channels/<int:pk>/delete/", channels.delete, name="delete_channel"),
]
