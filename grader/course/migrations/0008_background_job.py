from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("course", "0007_remove_submission_team")]

    operations = [migrations.RenameModel("Chore", "BackgroundJob")]
