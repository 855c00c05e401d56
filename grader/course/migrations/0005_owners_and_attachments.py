from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def add_blank(apps: Any, editor: Any) -> None:
    run = apps.get_model("course", "Run")
    editor.add_field(run, run._meta.get_field("blank"))


def remove_blank(apps: Any, editor: Any) -> None:
    run = apps.get_model("course", "Run")
    editor.remove_field(run, run._meta.get_field("blank"))


class Migration(migrations.Migration):
    dependencies = [
        ("course", "0004_flag_codes"),
    ]

    operations = [
        # The column goes before `packed`, so that SQLite need not read past a whole result.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveField("run", "packed"),
                migrations.AddField("run", "blank", models.JSONField(default=list)),
                migrations.AddField("run", "packed", models.BinaryField()),
            ]
        ),
        migrations.RunPython(add_blank, remove_blank),
        migrations.AddField(
            model_name="submission",
            name="is_late_in_lms",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="is_loose",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="chore",
            name="kind",
            field=models.TextField(
                choices=[
                    ("verify", "Verify"),
                    ("release", "Release"),
                    ("regrade", "Regrade"),
                    ("similar", "Similar"),
                    ("solutions", "Solutions"),
                ]
            ),
        ),
        migrations.CreateModel(
            name="Ownership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_sender", models.BooleanField(default=False)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="course.submission"
                    ),
                ),
            ],
            options={
                "unique_together": {("submission", "person")},
            },
        ),
        migrations.AddField(
            model_name="submission",
            name="owners",
            field=models.ManyToManyField(
                related_name="submissions", through="course.Ownership", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("digest", models.TextField()),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("shown", "Shown"),
                            ("removed", "Removed"),
                            ("damaged", "Damaged"),
                        ],
                        default="shown",
                    ),
                ),
                ("changed_at", models.DateTimeField(null=True)),
                (
                    "attempt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to="course.submission",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="course.submission",
                    ),
                ),
            ],
            options={
                "unique_together": {("attempt", "digest")},
            },
        ),
    ]
