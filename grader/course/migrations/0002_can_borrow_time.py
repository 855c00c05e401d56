"""Work that is in keeps the lateness by which it was graded, so that no grade changes."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("course", "0001_initial")]

    operations = [
        migrations.AddField("submission", "can_borrow_time", models.BooleanField(default=False)),
        migrations.AlterField("submission", "can_borrow_time", models.BooleanField(default=True)),
    ]
