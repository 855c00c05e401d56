import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name='Team',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_fixed', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Person',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('name', models.TextField()),
                ('email', models.TextField(default='')),
                ('student_id', models.TextField(default='')),
                ('login', models.TextField(default='')),
                ('canvas_id', models.TextField(default='')),
                ('groups', models.TextField(default='')),
                ('team_name', models.TextField(default='')),
                ('role', models.TextField(choices=[('student', 'Student'), ('ta', 'TA'), ('instructor', 'Instructor')], default='student')),
                ('left_at', models.DateTimeField(null=True)),
                ('token', models.TextField(db_index=True, default='')),
                ('team', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='members', to='course.team')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='ProblemSet',
            fields=[
                ('name', models.TextField(primary_key=True, serialize=False)),
                ('fingerprint', models.TextField(default='')),
                ('points', models.JSONField(default=list)),
                ('published_at', models.DateTimeField(null=True)),
                ('worksheet', models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Release',
            fields=[
                ('problem_set', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, serialize=False, to='course.problemset')),
                ('fingerprint', models.TextField()),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('file_name', models.TextField()),
                ('handout', models.BinaryField()),
                ('worked', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Participant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('identifier', models.TextField()),
                ('person', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
                ('problem_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='course.problemset')),
            ],
            options={
                'unique_together': {('problem_set', 'person')},
            },
        ),
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.TextField()),
                ('digest', models.TextField(db_index=True)),
                ('handed_in_at', models.DateTimeField(null=True)),
                ('recorded_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('flags', models.JSONField(default=list)),
                ('lms', models.TextField(default='')),
                ('feedback_names', models.JSONField(default=list)),
                ('problem_set', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='course.problemset')),
                ('uploader', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('team', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, to='course.team')),
            ],
        ),
        migrations.CreateModel(
            name='File',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('path', models.TextField()),
                ('content', models.BinaryField()),
                ('submission', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='files', to='course.submission')),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('submission', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='course.submission')),
                ('fingerprint', models.TextField()),
                ('status', models.TextField()),
                ('points', models.JSONField()),
                ('scores', models.JSONField()),
                ('mistakes', models.JSONField()),
                ('flags', models.JSONField()),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('packed', models.BinaryField()),
            ],
        ),
        migrations.AddField('submission', 'run', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='course.run')),
        migrations.AddField('submission', 'proposed', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='course.run')),
        migrations.AddField('submission', 'preview', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='course.run')),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.TextField(choices=[('mark', 'Mark'), ('comment', 'Comment'), ('override', 'Override'), ('acceptance', 'Acceptance'), ('choice', 'Choice'), ('extension', 'Extension'), ('excuse', 'Excuse'), ('event', 'Event')])),
                ('exercise', models.TextField(default='')),
                ('value', models.JSONField(null=True)),
                ('reason', models.TextField(default='')),
                ('by', models.TextField()),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('person', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
                ('problem_set', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, to='course.problemset')),
                ('submission', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, to='course.submission')),
            ],
        ),
        migrations.CreateModel(
            name='RegradeRequest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('exercise', models.TextField()),
                ('text', models.TextField()),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('reply', models.TextField(default='')),
                ('replied_by', models.TextField(default='')),
                ('replied_at', models.DateTimeField(null=True)),
                ('person', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
                ('submission', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='course.submission')),
            ],
        ),
        migrations.CreateModel(
            name='Share',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('exercise', models.TextField(default='')),
                ('group', models.TextField(default='')),
                ('marker', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
                ('problem_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='course.problemset')),
            ],
        ),
        migrations.CreateModel(
            name='Chore',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.TextField(choices=[('verify', 'Verify'), ('release', 'Release'), ('regrade', 'Regrade'), ('similar', 'Similar')])),
                ('by', models.TextField()),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('done_at', models.DateTimeField(null=True)),
                ('error', models.TextField(default='')),
                ('claims', models.JSONField(default=list)),
                ('page', models.BinaryField(default=b'')),
                ('problem_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='course.problemset')),
            ],
        ),
    ]  # fmt: skip
