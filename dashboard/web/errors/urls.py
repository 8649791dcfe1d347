from django.urls import path

from dashboard.web.errors import views

urlpatterns = [path("errors/", views.errors_page, name="errors")]
