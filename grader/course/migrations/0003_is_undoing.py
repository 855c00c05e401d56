"""Earlier undoings stay the plain decisions that they were graded as, so that no grade changes."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("course", "0002_can_borrow_time")]

    operations = [migrations.AddField("decision", "is_undoing", models.BooleanField(default=False))]
