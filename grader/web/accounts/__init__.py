"""Signing in, invitations and passwords."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
