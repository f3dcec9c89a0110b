from django.urls import path

from . import views, visits

urlpatterns = [
    path("", visits.visit, name="sandbox-visit"),
    path("follow/", visits.follow, name="sandbox-follow"),
    path("ledger/", views.ledger, name="sandbox-ledger"),
    path("scenarios/", views.scenarios, name="sandbox-scenarios"),
    path("library/", views.library, name="sandbox-library"),
]
