from django.urls import path

from . import views

urlpatterns = [
    path("ledger/", views.ledger, name="sandbox-ledger"),
    path("scenarios/", views.scenarios, name="sandbox-scenarios"),
    path("library/", views.library, name="sandbox-library"),
]
