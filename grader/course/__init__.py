"""A course's gradebook and policy. Importing this sets Django up, so its modules can use models."""

import os

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "grader.course.settings"
django.setup()
