"""The pages on which staff grade, review and mark."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
