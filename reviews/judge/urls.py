"""The addresses of the judges' pages."""

from django.urls import path

from .views import judges, ratings

urlpatterns = [
    path("quality/judge/", judges.judges, name="judges"),
    path("quality/judge/<uuid:agent_id>/", judges.judge, name="judge"),
    path("quality/judge/<uuid:agent_id>/edit/", judges.edit, name="edit-judge"),
    path("quality/judge/<uuid:agent_id>/switch/", judges.switch, name="switch-judge"),
    path("quality/judge/<uuid:agent_id>/draw/", ratings.draw, name="draw-to-rate"),
    path("quality/judge/<uuid:agent_id>/rate/", ratings.rating, name="judge-rating"),
]
