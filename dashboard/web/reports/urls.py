from django.urls import path

from dashboard.web.reports import downloads, views

urlpatterns = [
    path("reports/", views.report_page, name="reports"),
    path("reports/usage.csv", downloads.usage, name="report_usage_csv"),
    path("reports/overage.csv", downloads.overage, name="report_overage_csv"),
    path("reports/habits.csv", downloads.habits, name="report_habits_csv"),
    path("reports/errors.csv", downloads.top_errors, name="report_errors_csv"),
]
