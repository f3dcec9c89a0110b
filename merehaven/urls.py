from django.conf import settings
from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path

urlpatterns: list[URLPattern | URLResolver] = [
    path("api/v1/", include("reviews.api_urls")),
    path("admin/", admin.site.urls),
    path("", include("reviews.urls")),
]
if settings.MEREHAVEN_OIDC:
    urlpatterns.append(path("sign-in/", include("reviews.accounts.views.sso")))
if settings.MEREHAVEN_SANDBOX:
    urlpatterns.append(path("sandbox/", include(f"{settings.MEREHAVEN_SANDBOX}.urls")))

handler400 = "reviews.web.errors.bad_request"
handler403 = "reviews.web.errors.forbidden"
handler404 = "reviews.web.errors.not_found"
handler500 = "reviews.web.errors.server_error"
