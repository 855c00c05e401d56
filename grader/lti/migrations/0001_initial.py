import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Link',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('failures', models.IntegerField(default=0)),
                ('error', models.TextField(default='')),
                ('retry_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('context_id', models.TextField()),
                ('title', models.TextField()),
                ('members_url', models.TextField(default='')),
                ('columns_url', models.TextField(default='')),
                ('listed_at', models.DateTimeField(null=True)),
                ('listing_error', models.TextField(default='')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Platform',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('issuer', models.TextField()),
                ('client_id', models.TextField()),
                ('deployment_id', models.TextField()),
                ('keys_url', models.TextField()),
                ('token_url', models.TextField()),
                ('login_url', models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name='Identity',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('issuer', models.TextField()),
                ('sub', models.TextField()),
                ('person', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'unique_together': {('issuer', 'person'), ('issuer', 'sub')},
            },
        ),
        migrations.CreateModel(
            name='Column',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField(unique=True)),
                ('name', models.TextField()),
                ('is_tagged', models.BooleanField(default=False)),
                ('link', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='lti.link')),
            ],
        ),
        migrations.AddField(
            model_name='link',
            name='platform',
            field=models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to='lti.platform'),
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('failures', models.IntegerField(default=0)),
                ('error', models.TextField(default='')),
                ('retry_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('points', models.FloatField(null=True)),
                ('out_of', models.FloatField(null=True)),
                ('column', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='lti.column')),
                ('identity', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='lti.identity')),
            ],
            options={
                'unique_together': {('column', 'identity')},
            },
        ),
    ]  # fmt: skip
