from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("course", "0006_record_owners"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="submission",
            name="team",
        ),
    ]
