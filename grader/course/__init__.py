"""A course's gradebook and policy. Importing this sets Django up, so its modules can use models.

From a file to a grade: `recording` stores it, `runs` keeps the judge's result, and staff add their
`decisions`. A `gradebook` loads all three, `attempts` picks the one that counts, and `standing`
works out its points. `working` explains them, and `exports` writes them out.
"""

import os

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "grader.course.settings"
django.setup()
